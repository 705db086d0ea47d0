"""Marking normal periods, excluded stretches and known faults, by brush or by keyboard."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, State, ctx, html, no_update
from dash.development.base_component import Component

from tkdash.modeling.recipe import Recipe
from tkdash.modeling.timeline import Period
from tkdash.web.components.basics import icon
from tkdash.web.figures.axis import time_axis
from tkdash.web.site import Site

KINDS = {"normal": "Normal", "excluded": "Excluded", "faults": "Fault", "trusted": "Trusted"}


class Marked(NamedTuple):
    kind: str
    first: str
    last: str
    mode: str = ""

    @property
    def period(self) -> Period:
        return self.first, self.last


def rows(dependency: type[Input | State]) -> dict[str, Any]:
    return {part: dependency({"period": ALL, "part": part}, "value") for part in Marked._fields}


def marked(rows: dict[str, list[str | None]]) -> list[Marked]:
    columns = (rows[part] for part in Marked._fields)
    return [Marked(*((cell or "").strip() for cell in row)) for row in zip(*columns, strict=True)]


def of_recipe(recipe: Recipe) -> list[Marked]:
    modes = {period: name for name, period in recipe.modes.periods} if recipe.modes else {}
    return [
        Marked(kind, first, last, modes.get((first, last), ""))
        for kind in KINDS
        for first, last in getattr(recipe, kind)
    ]


def editors(periods: Sequence[Marked]) -> list[Component]:
    kinds: Any = [{"label": label, "value": kind} for kind, label in KINDS.items()]

    def editor(number: int, period: Marked) -> Component:
        def identity(part: str) -> dict[str, Any]:
            return {"period": number, "part": part}

        def text(label: str, part: str, style: str = "") -> Component:
            box = dbc.Input(
                value=getattr(period, part), id=identity(part), size="sm", debounce=True
            )
            return html.Label([label, box], className=style)

        parts = [
            dbc.Select(kinds, period.kind, id=identity("kind"), size="sm"),
            text("from", "first"),
            text("to", "last"),
            text("mode", "mode", "only-for periods"),
            html.Button(icon("x-lg"), id=identity("remove"), title="Remove", className="quiet"),
        ]
        return html.Div(parts, className="period")

    return [editor(number, period) for number, period in enumerate(periods)]


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Output("periods", "children"),
        inputs={
            "brush": Input("trend", "selectedData"),
            "add": Input("period-add", "n_clicks"),
            "remove": Input({"period": ALL, "part": "remove"}, "n_clicks"),
        },
        state={
            "typed": rows(State),
            "tool": State("tool", "value"),
            "data": State("dataset", "data"),
        },
        prevent_initial_call=True,
    )
    def edit(brush: Any, add: int, remove: list[int], typed: Any, tool: str, data: str) -> Any:
        periods, axis = marked(typed), time_axis(site.workspace.frame(data).index)
        if ctx.triggered_id == "period-add":
            span = slice(0, len(axis.index))
        elif ctx.triggered_id == "trend" and brush and "range" in brush:
            span = axis.rows_between(*brush["range"]["x"])
        elif any(remove):
            return editors([row for row, gone in zip(periods, remove, strict=True) if not gone])
        else:
            return no_update
        first, last = axis.period(span)
        kind = tool if tool in KINDS else "normal"
        mode = f"Mode {1 + sum(period.kind == kind for period in periods)}"
        return editors([*periods, Marked(kind, first, last, mode if kind == "normal" else "")])
