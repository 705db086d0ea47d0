"""Marking normal periods and excluded stretches, by brush or by keyboard."""

from collections.abc import Sequence
from typing import Any

import dash_bootstrap_components as dbc
import pandas as pd
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from tkdash.errors import InputError
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.timeline import Period, in_periods, moment_text
from tkdash.web.components.basics import card, graph, icon, with_unit
from tkdash.web.figures.axis import time_axis, zoomed_range
from tkdash.web.figures.trend import period_shapes, trend
from tkdash.web.site import Site

Rows = dict[str, list[str]]
"""The kind, first and last moment of each period, as three lists."""

_PARTS = ("kind", "first", "last")
_KINDS: Any = [{"label": "Normal", "value": "normal"}, {"label": "Excluded", "value": "excluded"}]
_TOOLS: Any = [
    {"label": "Mark normal", "value": "normal"},
    {"label": "Exclude", "value": "excluded"},
    {"label": "Zoom", "value": "zoom"},
]
_MOST_TRENDS = 6


def layout(frame: pd.DataFrame, recipe: Recipe) -> Component:
    tags = list(frame.select_dtypes("number").columns)
    tools = dbc.RadioItems(
        _TOOLS,
        "normal",
        id="tool",
        className="segments",
        inputClassName="btn-check",
        labelClassName="btn btn-secondary btn-sm",
    )
    shown = dcc.Dropdown(tags, [], multi=True, id="trend-tags", placeholder="Choose tags to show")
    marked = [("normal", *period) for period in recipe.normal]
    marked += [("excluded", *period) for period in recipe.excluded]
    add = dbc.Button("Type a period", id="period-add", color="secondary", size="sm")
    return card(
        "Normal operation",
        html.Div([tools, shown], className="toolbar"),
        graph("trend", height="clamp(260px, 42vh, 480px)"),
        html.Div(_editors(marked), id="periods"),
        html.Div([html.Span(id="period-summary", role="status"), add], className="toolbar"),
        dcc.Store(id="trend-zoom"),
    )


def rows(dependency: type[Input | State]) -> dict[str, Any]:
    return {part: dependency({"period": ALL, "part": part}, "value") for part in _PARTS}


def split(rows: Rows) -> tuple[list[Period], list[Period]]:
    marked = _marked(rows)
    normal, excluded = (
        [(first, last) for kind, first, last in marked if kind == wanted]
        for wanted in ("normal", "excluded")
    )
    return normal, excluded


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Output("periods", "children"),
        inputs={
            "brush": Input("trend", "selectedData"),
            "add": Input("period-add", "n_clicks"),
            "remove": Input({"period": ALL, "part": "remove"}, "n_clicks"),
        },
        state={
            "rows": rows(State),
            "tool": State("tool", "value"),
            "data": State("dataset", "data"),
        },
        prevent_initial_call=True,
    )
    def edit(brush: Any, add: int, remove: list[int], rows: Rows, tool: str, data: str) -> Any:
        marked, axis = _marked(rows), time_axis(site.workspace.frame(data).index)
        if ctx.triggered_id == "period-add":
            span = slice(0, len(axis.index))
        elif ctx.triggered_id == "trend" and brush and "range" in brush:
            span = axis.rows_between(*brush["range"]["x"])
        elif any(remove):
            return _editors([row for row, gone in zip(marked, remove, strict=True) if not gone])
        else:
            return no_update
        ends = (moment_text(axis.index[row], exact=True) for row in (span.start, span.stop - 1))
        return _editors([*marked, ("excluded" if tool == "excluded" else "normal", *ends)])

    @app.callback(Output("trend-zoom", "data"), Input("trend", "relayoutData"))
    def zoom(event: dict[str, Any] | None) -> Any:
        return zoomed_range(event) or (None if event and "xaxis.autorange" in event else no_update)

    @app.callback(
        Output("trend", "figure"),
        Output("period-summary", "children"),
        inputs={
            "tags": Input("trend-tags", "value"),
            "quality": Input("fit-quality", "value"),
            "tool": Input("tool", "value"),
            "zoom": Input("trend-zoom", "data"),
            "rows": rows(Input),
        },
        state={"data": State("dataset", "data")},
    )
    def draw(tags: Any, quality: Any, tool: str, zoom: Any, rows: Rows, data: str) -> Any:
        frame = site.workspace.frame(data)
        units, axis = site.workspace.datasets.get(data).details.report.units, time_axis(frame.index)
        shown = (tags or _first_tags(frame, quality or []))[-_MOST_TRENDS:]
        series = {with_unit(tag, units): frame[tag].to_numpy() for tag in shown}
        span = axis.rows_between(*zoom) if zoom else slice(0, len(frame))
        figure = trend(axis, series, span, brushing=tool != "zoom")
        normal, excluded = split(rows)
        try:
            count = in_periods(frame.index, normal, excluded).sum()
        except InputError as error:
            return figure, html.Strong(str(error), className="text-danger")
        figure["layout"]["shapes"] = period_shapes(normal, excluded)
        advice = "" if normal else " Drag across the trend to use only a part."
        return figure, f"The model learns from {count:,} of {len(frame):,} rows.{advice}"


def _first_tags(frame: pd.DataFrame, quality: list[str]) -> list[str]:
    """The quality tags, and enough tags that vary to make three trends."""
    shown = list(quality)
    for tag in frame.select_dtypes("number").columns:
        if len(shown) >= 3:
            break
        if tag not in shown and frame[tag].min() < frame[tag].max():
            shown.append(tag)
    return shown


def _marked(rows: Rows) -> list[tuple[str, ...]]:
    columns = (rows[part] for part in _PARTS)
    return [tuple((cell or "").strip() for cell in row) for row in zip(*columns, strict=True)]


def _editors(marked: Sequence[tuple[str, ...]]) -> list[Component]:
    def editor(number: int, kind: str, first: str, last: str) -> Component:
        def identity(part: str) -> dict[str, Any]:
            return {"period": number, "part": part}

        def moment(label: str, part: str, value: str) -> Component:
            return html.Label(
                [label, dbc.Input(value=value, id=identity(part), size="sm", debounce=True)]
            )

        parts = [
            dbc.Select(_KINDS, kind, id=identity("kind"), size="sm"),
            moment("from", "first", first),
            moment("to", "last", last),
            html.Button(icon("x-lg"), id=identity("remove"), title="Remove", className="quiet"),
        ]
        return html.Div(parts, className="period")

    return [editor(number, *row) for number, row in enumerate(marked)]
