"""A data set's calculated tags, with a preview of the one being typed."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, State, ctx, html
from dash.development.base_component import Component

from tkdash.errors import InputError
from tkdash.modeling.calculations import with_calculated
from tkdash.web.components.basics import card, graph, icon
from tkdash.web.figures.trend import trend
from tkdash.web.navigation import refresh
from tkdash.web.site import Site

_HELP = (
    "Tags, numbers, + - * / ^, and log, log10, sqrt, exp, abs, min, max, delay(x, 10min), "
    "mean(x, 1h), rate(total) an hour, and for degrees sin, cos and wrap(a - b)."
)
_PREVIEW = "\tpreview"


def panel(calculated: dict[str, str]) -> Component:

    def row(number: int, name: str) -> Component:
        title = f"Remove {name}"
        remove = html.Button(
            icon("trash"), id={"calculated": number}, title=title, className="quiet"
        )
        return html.Li([html.Div([html.Strong(name), f" = {calculated[name]}"]), remove])

    rows = [row(*each) for each in enumerate(calculated)]
    boxes = [
        html.Label(["Name", dbc.Input(id="calculated-name", placeholder="dP", size="sm")]),
        html.Label(
            [
                "Formula",
                dbc.Input(id="formula", placeholder="P in - P out", size="sm", debounce=400),
            ],
            className="grow",
        ),
        dbc.Button("Add", id="calculated-add", size="sm"),
    ]
    return card(
        "Calculated tags",
        html.Ul(rows, className="library"),
        html.Div(boxes, className="toolbar formula"),
        html.Small(_HELP),
        html.Div(id="formula-preview", role="status"),
    )


def register(app: Dash, site: Site) -> None:
    dataset = State("shown-dataset", "data")

    @app.callback(
        Output("formula-preview", "children"),
        Input("formula", "value"),
        dataset,
        prevent_initial_call=True,
    )
    def preview(formula: str | None, dataset_id: str) -> Component | None:
        if not (formula or "").strip():
            return None
        frame, axis = site.table(dataset_id)
        try:
            values = with_calculated(frame, {_PREVIEW: formula or ""})[_PREVIEW]
        except InputError as error:
            return html.P(str(error).replace(repr(_PREVIEW), "this tag"), className="complaint")
        label = f"{values.count():,} of {len(values):,} rows have a value"
        figure = trend(axis, {label: values.to_numpy()}, None, slice(0, len(frame)), brushing=False)
        return graph("formula-trend", figure, height="170px")

    @app.callback(
        Input("calculated-add", "n_clicks"),
        Input("formula", "n_submit"),
        State("calculated-name", "value"),
        State("formula", "value"),
        dataset,
        prevent_initial_call=True,
    )
    def add(_: int, __: int, name: str | None, formula: str | None, dataset_id: str) -> None:
        site.workspace.calculate(dataset_id, " ".join((name or "").split()), formula or "")
        refresh()

    @app.callback(
        Input({"calculated": ALL}, "n_clicks"),
        State({"calculated": ALL}, "title"),
        dataset,
        prevent_initial_call=True,
    )
    def remove(clicks: list[int | None], titles: list[str], dataset_id: str) -> None:
        if any(clicks):
            button: Any = ctx.triggered_id
            site.workspace.calculate(
                dataset_id, titles[button["calculated"]].removeprefix("Remove "), None
            )
            refresh()
