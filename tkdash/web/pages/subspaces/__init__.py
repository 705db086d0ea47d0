"""The subspace view of an SM-KPCA model, with the sliders for λ, μ and ε."""

from typing import Any

import dash_bootstrap_components as dbc
import numpy as np
from dash import ClientsideFunction, Dash, Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component
from msgspec.structs import replace

from tkdash.analytics.modes.study import best_trial
from tkdash.errors import InputError
from tkdash.web.components.basics import card, graph, heading, link_button, notice, slider
from tkdash.web.figures.subspaces import Scene, driving_tags, subspace_view
from tkdash.web.figures.weight_curve import weight_curve
from tkdash.web.navigation import Query, url
from tkdash.web.pages.configure.fitting import start_fit
from tkdash.web.pages.subspaces import rates
from tkdash.web.site import Site


def layout(site: Site, query: Query) -> Component:
    item = site.workspace.models.get(query.get("model", ""))
    model, (study, trials) = site.workspace.model(item.id), site.study(item.id)
    dataset_id = query.get("data", item.details.dataset)
    run = site.run(item.id, dataset_id)
    row = run.row_count(query.get("row"))
    mode = int(site.trail(item.id, dataset_id, row)[1][-1])
    modes: Any = [{"label": str(name), "value": str(code)} for code, name in enumerate(model.modes)]
    monitor = url("monitor", model=item.id, data=dataset_id, row=query.get("row"))

    left = [
        card("Weights", *_sliders(model.settings.mu, model.settings.similarity_threshold)),
        card(
            "Eleven weights, with automatic ε",
            rates.table(trials, model.modes),
            html.Small(rates.explanation(study)),
            graph("weight-curve", weight_curve(trials), height="260px"),
        ),
    ]
    toolbar = [
        html.Label(["Mode", dbc.Select(modes, str(mode), id="mode", size="sm")]),
        html.Span("★ Sample", id="sample-time"),
        html.Div(slider("sample", 1, max(run.rows, 2), 1, row), className="seek"),
    ]
    right = [
        html.Section(
            [html.Div(toolbar, className="toolbar"), graph("subspaces", height="max(590px, 74vh)")],
            className="panel",
        ),
        card("The tags that drive each direction", graph("driving-tags", height="340px")),
    ]
    return html.Div([
        heading(
            rates.advice(trials),
            f"{item.name}: {model.summary}",
            link_button("Monitor", monitor, primary=False),
            dbc.Button("Take the best weight", id="take-best", color="secondary"),
            dbc.Button("Save as a new model", id="save-weights"),
        ),
        html.Div([html.Div(left), html.Div(right)], className="columns weights-first"),
        dcc.Store(id="subject", data=[item.id, dataset_id]),
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    app.clientside_callback(
        ClientsideFunction("weights", "couple"),
        Output("lambda", "value"),
        Output("mu", "value"),
        Input("lambda", "value"),
        Input("mu", "value"),
        prevent_initial_call=True,
    )
    choice = [("mu", "value"), ("epsilon", "value"), ("epsilon-automatic", "value")]

    @app.callback(
        Output("subspaces", "figure"),
        Output("rates", "children"),
        *(Input(*control) for control in choice),
        Input("mode", "value"),
        Input("sample", "value"),
        State("subject", "data"),
    )
    def draw(mu: float, epsilon: float, automatic: bool, mode: str, row: int, subject: Any) -> Any:
        model, study = site.workspace.model(subject[0]), site.study(subject[0])[0]
        try:
            trial = study.trial(mu, None if automatic else epsilon)
        except InputError as error:
            return no_update, notice(str(error), problem=True)
        threshold = trial.threshold if automatic else epsilon
        labels = [str(label) for label in model.modes]
        trail = site.trail(subject[0], subject[1], row)
        scene = Scene(study, trial, threshold, int(mode), labels, model.tags, *trail)
        return subspace_view(scene), rates.readout(trial, threshold)

    @app.callback(
        Output("driving-tags", "figure"), Input("mode", "value"), State("subject", "data")
    )
    def show_tags(mode: str, subject: list[str]) -> Any:
        correlations = site.study(subject[0])[0].correlations[int(mode)]
        return driving_tags(site.workspace.model(subject[0]).tags, correlations)

    @app.callback(
        Output("sample-time", "children"), Input("sample", "value"), State("subject", "data")
    )
    def name_sample(row: int, subject: list[str]) -> str:
        run = site.run(*subject)
        return f"★ {run.axis.text(min(row, run.rows) - 1)}"

    @app.callback(
        Output("epsilon", "disabled"),
        Output("epsilon", "value"),
        Input("epsilon-automatic", "value"),
        State("mu", "value"),
        State("subject", "data"),
        prevent_initial_call=True,
    )
    def hand_over(automatic: bool, mu: float, subject: list[str]) -> tuple[bool, float]:
        """Start from the automatic ε, so that switching changes nothing by itself."""
        threshold = site.study(subject[0])[0].trial(mu, None).threshold
        return automatic, float(np.floor(100 * threshold) / 100)

    @app.callback(
        Output("mu", "value", allow_duplicate=True),
        Output("lambda", "value", allow_duplicate=True),
        Output("epsilon-automatic", "value"),
        Input("take-best", "n_clicks"),
        State("subject", "data"),
        prevent_initial_call=True,
    )
    def take_best(_: int, subject: list[str]) -> tuple[float, float, bool]:
        weight = best_trial(site.study(subject[0])[1]).weight
        return weight, round(1 - weight, 2), True

    @app.callback(
        Input("save-weights", "n_clicks"),
        *(State(*control) for control in choice),
        State("subject", "data"),
        prevent_initial_call=True,
    )
    def save(_: int, mu: float, epsilon: float, automatic: bool, subject: list[str]) -> None:
        item, threshold = site.workspace.models.get(subject[0]), None if automatic else epsilon
        recipe = replace(item.details.recipe, distance_weight=mu, similarity_threshold=threshold)
        start_fit(site, item.details.dataset, recipe, f"{item.name.split(', μ = ')[0]}, μ = {mu:g}")


def _sliders(mu: float, epsilon: float | None) -> list[Component]:
    automatic = dbc.Switch(label="Automatic", value=epsilon is None, id="epsilon-automatic")
    controls = [
        html.Span("λ angle"),
        slider("lambda", 0, 1, 0.05, round(1 - mu, 2)),
        html.Small("Do the directions agree?"),
        html.Span("μ distance"),
        slider("mu", 0, 1, 0.05, mu),
        html.Small("Do their spreads agree?"),
        html.Span("ε threshold"),
        slider("epsilon", 0, 1, 0.01, epsilon or 0, disabled=epsilon is None),
        automatic,
    ]
    return [html.Div(controls, className="sliders"), html.Div(id="rates", role="status")]
