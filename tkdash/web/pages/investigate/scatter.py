"""The two scatter plots. Points picked in either are marked in both, and on the time axis."""

from typing import Any

from dash import Dash, Input, Output, Patch, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from tkdash.web.access import for_viewers
from tkdash.web.components.basics import graph, tag_options
from tkdash.web.figures.clouds import ROWS_TRACE, Clouds
from tkdash.web.figures.evidence import PICKED_TRACE
from tkdash.web.navigation import Query
from tkdash.web.site import Site

_PLOTS = {"tags": "Tag against tag", "scores": "Scores"}
_AXES = [f"{plot}-{axis}" for plot in _PLOTS for axis in ("across", "up")]


def layout() -> Component:
    """Empty at first, so that what is in sight is drawn sooner."""
    wait = dcc.Interval(id="scatter-wait", interval=350, max_intervals=1)
    return html.Div([html.Div(id="scatter", className="columns halves"), wait])


def register(app: Dash, site: Site) -> None:
    def clouds(query: Query) -> Clouds:
        _, run, inquiry = site.inquiry(query)
        return Clouds(inquiry, run.axis)

    @app.callback(
        Output("scatter", "children"),
        Input("scatter-wait", "n_intervals"),
        State("inquiry", "data"),
        prevent_initial_call=True,
    )
    @for_viewers
    def draw(_: int, query: Query) -> list[Component]:
        shown = clouds(query)
        record = shown.inquiry.record
        tags, scores = (
            [tag for tag in shown.inquiry.telling_tags if tag in record.model.tags][:2],
            shown.telling_scores(),
        )
        return [
            _panel(
                "tags",
                tag_options(record.model.tags, record.descriptions),
                tags,
                shown.of_tags(*tags),
            ),
            _panel("scores", shown.score_names, scores, shown.of_scores(*scores)),
        ]

    @app.callback(
        [Output(f"{plot}-plot", "figure") for plot in _PLOTS],
        [Input(axis, "value") for axis in _AXES],
        State("inquiry", "data"),
        prevent_initial_call=True,
    )
    @for_viewers
    def turn(*values: Any) -> list[Any]:
        shown = clouds(values[-1])
        return [shown.of_tags(*values[:2]), shown.of_scores(*values[2:4])]

    @app.callback(
        Output("evidence", "figure", allow_duplicate=True),
        [Output(f"{plot}-plot", "figure", allow_duplicate=True) for plot in _PLOTS],
        [Input(f"{plot}-plot", "selectedData") for plot in _PLOTS],
        State("inquiry", "data"),
        prevent_initial_call=True,
    )
    @for_viewers
    def pick(in_tags: Any, in_scores: Any, query: Query) -> list[Any]:
        from_tags, shown = ctx.triggered_id == "tags-plot", clouds(query)
        points = ((in_tags if from_tags else in_scores) or {}).get("points", [])
        picked = [point["pointIndex"] for point in points if point["curveNumber"] == ROWS_TRACE]
        rows, inquiry = shown.rows[picked], shown.inquiry
        on_time: Any = Patch()
        values = inquiry.record.column(inquiry.statistic)[rows].tolist()
        on_time["data"][PICKED_TRACE].update({"x": shown.axis.x(rows), "y": values})
        other: Any = Patch()
        other["data"][ROWS_TRACE]["selectedpoints"] = picked or None
        return [on_time, no_update, other] if from_tags else [on_time, other, no_update]


def _panel(plot: str, names: list[Any], chosen: list[str], figure: Any) -> Component:
    choices = [
        dcc.Dropdown(names, name, id=f"{plot}-{axis}", clearable=False)
        for axis, name in zip(("across", "up"), chosen, strict=True)
    ]
    return html.Section(
        [
            html.H2(_PLOTS[plot]),
            html.Div(choices, className="toolbar"),
            graph(f"{plot}-plot", figure, height="300px"),
            html.Small("Grey is normal operation. Draw round points to find them in time."),
        ],
        className="panel",
    )
