"""Backtest: models side by side on data with marked faults. The address holds the whole view."""

from typing import Any

import dash_bootstrap_components as dbc
import numpy as np
from dash import ALL, Dash, Input, State, ctx, dcc, html
from dash.development.base_component import Component

from tkdash.analytics.arrays import stretches
from tkdash.errors import InputError
from tkdash.modeling.backtest import judge, labelled_rows, rows_in_faults
from tkdash.modeling.timeline import Period, in_periods, periods_of
from tkdash.web.access import for_viewers
from tkdash.web.components.basics import (
    card,
    empty_state,
    field,
    heading,
    icon,
    item_options,
    notice,
)
from tkdash.web.components.side_by_side import health_charts, results_table
from tkdash.web.figures.axis import time_axis
from tkdash.web.navigation import Query, go, url
from tkdash.web.run import Run
from tkdash.web.site import Site

_NOTHING = "-"
_USUAL_MODELS = 4
_MOST_SHADED = 200


def layout(site: Site, query: Query) -> Component:
    workspace = site.workspace
    models, datasets = workspace.models.all(), workspace.datasets.all()
    if not (models and datasets):
        return empty_state(
            "Nothing to compare yet", "A backtest needs data and a model.", "Start", "/"
        )
    dataset = workspace.datasets.get(query.get("data", datasets[0].id))
    frame = workspace.frame(dataset.id)
    chosen = [item for item in models if set(item.details.tags) <= set(frame.columns)][
        :_USUAL_MODELS
    ]
    if "models" in query:
        chosen = [item for item in models if item.id in query["models"].split(",")]
    periods = _periods(query["faults"]) if "faults" in query else dataset.details.faults

    runs: dict[str, Run] = {}
    rows, problems, faulty = [], [], np.zeros(len(frame), dtype=bool)
    try:
        faulty = rows_in_faults(frame.index, periods) | labelled_rows(frame, query.get("label"))
    except InputError as error:
        problems.append(str(error))
    for item in chosen:
        try:
            run = runs[f"{len(runs) + 1}. {item.name}"] = site.run(item.id, dataset.id)
        except InputError as error:
            problems.append(f"{item.name}: {error}")
            continue
        learned = item.details.dataset == dataset.id and item.details.recipe.rows(frame)
        rows.append({"Model": item.name, **judge(run.scores, faulty, ~np.asarray(learned))})

    label = dcc.Dropdown(
        list(frame.columns), query.get("label"), id="backtest-label", placeholder="None"
    )
    ids = [item.id for item in chosen]
    settings = card(
        "What to compare",
        field("Data set", dbc.Select(item_options(datasets), dataset.id, id="backtest-data")),
        field("Models", dcc.Dropdown(item_options(models), ids, multi=True, id="backtest-models")),
        field("A tag that marks faults", label, "Anything but 0, empty or “normal” is a fault."),
        *_fault_list(periods),
    )
    shaded = periods_of(frame.index, stretches(faulty)[:_MOST_SHADED].tolist())
    results = (
        [results_table(rows), health_charts("backtest-charts", runs, shaded, brushing=True)]
        if rows
        else [notice("Choose a model that has this data set's tags.")]
    )
    title = "Which model sees these faults best?" if faulty.any() else "Mark the known faults"
    detail = (
        "Drag across a chart to mark a fault. Rows that a model learned from are no test of it."
    )
    view = {"data": dataset.id, "models": ids, "faults": periods, "label": query.get("label")}
    return html.Div([
        heading(title, detail),
        *(notice(problem, problem=True) for problem in problems),
        html.Div([settings, html.Div(results)], className="columns narrow-first"),
        dcc.Store(id="backtest", data=view),
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    def show(view: dict[str, Any], **changes: Any) -> None:
        view |= changes
        faults = ",".join("~".join(period) for period in view["faults"]) or _NOTHING
        models = ",".join(view["models"]) or _NOTHING
        go(
            url("backtest", data=view["data"], models=models, faults=faults, label=view["label"]),
            replace=True,
        )

    def on(*inputs: Input | State) -> Any:
        attach = app.callback(*inputs, State("backtest", "data"), prevent_initial_call=True)
        return lambda handler: attach(for_viewers(handler))

    def switch(dataset: str, _: Any) -> None:
        go(url("backtest", data=dataset))

    def choose(models: list[str] | None, label: str | None, view: dict[str, Any]) -> None:
        show(view, models=models or [], label=label)

    def brush(selected: Any, view: dict[str, Any]) -> None:
        if selected and "range" in selected:
            axis = time_axis(site.workspace.frame(view["data"]).index)
            show(
                view,
                faults=[*view["faults"], axis.period(axis.rows_between(*selected["range"]["x"]))],
            )

    def add(_: int, first: str | None, last: str | None, view: dict[str, Any]) -> None:
        period = ((first or "").strip(), (last or "").strip())
        in_periods(site.workspace.frame(view["data"]).index, [period], [])
        show(view, faults=[*view["faults"], period])

    def remove(clicks: list[int | None], view: dict[str, Any]) -> None:
        if any(clicks):
            button: Any = ctx.triggered_id
            show(view, faults=[p for n, p in enumerate(view["faults"]) if n != button["fault"]])

    on(Input("backtest-data", "value"))(switch)
    on(Input("backtest-models", "value"), Input("backtest-label", "value"))(choose)
    on(Input("backtest-charts", "selectedData"))(brush)
    on(Input("fault-add", "n_clicks"), State("fault-first", "value"), State("fault-last", "value"))(
        add
    )
    on(Input({"fault": ALL}, "n_clicks"))(remove)


def _periods(text: str) -> list[Period]:
    return [
        (part.partition("~")[0], part.partition("~")[2]) for part in text.split(",") if "~" in part
    ]


def _fault_list(periods: list[Period]) -> list[Component]:
    rows = [
        html.Li([
            html.Div(f"{first} to {last}"),
            html.Button(icon("x-lg"), id={"fault": number}, title="Remove", className="quiet"),
        ])
        for number, (first, last) in enumerate(periods)
    ]  # fmt: skip
    return [
        html.Ul(rows, className="library"),
        field("A fault from", dbc.Input(id="fault-first", size="sm")),
        field("Until", dbc.Input(id="fault-last", size="sm")),
        dbc.Button("Add the fault", id="fault-add", color="secondary", size="sm"),
    ]
