"""Monitoring: the status in plain words, and the charts that give the evidence."""

from dataclasses import replace
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, html
from dash.development.base_component import Component

from tkdash.errors import InputError
from tkdash.web.access import for_viewers
from tkdash.web.components.basics import empty_state, item_options, notice
from tkdash.web.components.changes import change_panel
from tkdash.web.components.event_list import event_list, event_rows
from tkdash.web.navigation import Query, go, url
from tkdash.web.pages.monitor import player
from tkdash.web.site import Site
from tkdash.workspace.shelf import Item


def layout(site: Site, query: Query) -> Component:
    models, datasets = site.workspace.models.all(), site.workspace.datasets.all()
    if not datasets:
        return empty_state(
            "Nothing to monitor yet", "Upload an export, or run a demo.", "Start", "/"
        )
    if not models:
        fit = url("configure", data=query.get("data"))
        return empty_state("No model yet", "The charts need a model of normal.", "Fit one", fit)

    model_id, dataset_id = _choose(site, query)
    # An earlier version, and the rows that it learned from, are shown only when asked for.
    model, dataset = site.workspace.models.get(model_id), site.workspace.datasets.get(dataset_id)
    if not model.listed:
        models.append(replace(model, name=f"Version {model.details.version} of {model.name}"))
    datasets += [dataset] * (not dataset.listed)
    choices = html.Div(
        [_choice("Model", models, model_id), _choice("Data", datasets, dataset_id)],
        className="choices",
    )
    try:
        subject = site.subject({"model": model_id, "data": dataset_id})
    except InputError as error:
        return html.Div([choices, notice(f"This model cannot run here. {error}", problem=True)])
    run = subject.run(None)
    parts = player.layout(subject, run, query, choices)
    top = html.Div([*parts, html.Small(dataset.details.about)], className="monitor")
    return html.Div([top, change_panel(subject), event_list(subject, "event-list", None)])


def register(app: Dash, site: Site) -> None:
    player.register(app, site)

    @app.callback(Input("model", "value"), Input("data", "value"), prevent_initial_call=True)
    @for_viewers
    def switch(model_id: str, dataset_id: str) -> None:
        go(url("monitor", model=model_id, data=dataset_id))

    @app.callback(
        Output("event-list", "rowData"),
        Output("event-count", "children"),
        Input("subject", "data"),
        Input("changes-noted", "data"),
    )
    @for_viewers
    def list_events(query: Query, _: int) -> tuple[Any, str]:
        subject = site.subject(query)
        entries = subject.entries()
        return event_rows(subject, entries), f"Events: {len(entries):,}"


def _choice(label: str, items: list[Item[Any]], chosen: str) -> Component:
    select = dbc.Select(item_options(items), chosen, id=label.lower(), size="sm")
    return html.Label([html.Span(label), select])


def _choose(site: Site, query: Query) -> tuple[str, str]:
    """The model and data set asked for. Where one is not named, the newest that suits the other."""
    workspace = site.workspace
    models = [workspace.models.get(query["model"])] if "model" in query else workspace.models.all()
    datasets = (
        [workspace.datasets.get(query["data"])] if "data" in query else workspace.datasets.all()
    )
    suited = (
        (model.id, dataset.id)
        for model in models
        for dataset in sorted(datasets, key=lambda item: item.id != model.details.dataset)
        if model.details.suits(dataset.details)
    )
    return next(suited, (models[0].id, datasets[0].id))
