"""Specification limits: those of the table of tags, and a pair of boxes for each mode."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from tkdash.analytics.settings import Limit
from tkdash.errors import InputError
from tkdash.modeling.recipe import Recipe
from tkdash.web.pages.configure import modes
from tkdash.web.site import Site


def layout(recipe: Recipe) -> Component:
    limits = [limit for limit in recipe.specification if limit.mode]
    typed = [[each.tag, each.mode, limit_text(each.low), limit_text(each.high)] for each in limits]
    parts = [
        html.Summary("Limits for each mode"),
        html.Div(id="specification"),
        html.Small(
            "With modes, for the quality tags and those that have a limit. They replace it."
        ),
        dcc.Store(id="specification-rows", data=typed),
    ]
    return html.Details(parts, open=bool(limits))


def values() -> dict[str, State]:
    boxes = {end: State({"limit": ALL, "end": end}, "value") for end in ("low", "high")}
    return boxes | {"rows": State("specification-rows", "data"), "all": State("tag-limits", "data")}


def chosen(typed: dict[str, Any]) -> list[Limit]:
    rows = [[tag, "", *ends] for tag, ends in typed["all"].items()] + _rows(typed)[
        : len(typed["low"])
    ]
    return [
        Limit(tag, _number(low), _number(high), mode)
        for tag, mode, low, high in rows
        if f"{low}{high}".strip()
    ]


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Output("specification", "children"),
        Output("specification-rows", "data"),
        inputs={
            "roles": Input("tag-roles", "data"),
            "others": Input("tag-limits", "data"),
            "names": modes.names(Input),
        },
        state={"typed": values()},
    )
    def list_boxes(roles: Any, others: Any, names: Any, typed: dict[str, Any]) -> Any:
        earlier = {(tag, mode): ends for tag, mode, *ends in _rows(typed)}
        quality = [tag for tag, (role, _) in roles.items() if role == "quality"]
        tags = dict.fromkeys(
            [*quality, *others, *(key[0] for key, ends in earlier.items() if any(ends))]
        )
        shown = [(tag, mode) for tag in tags for mode in modes.in_use(names)]
        # Limits of modes that are not listed yet are kept after the others.
        waiting = [key for key in earlier if key not in shown and key[0] in tags]
        rows = [[*key, *earlier.get(key, ["", ""])] for key in shown + waiting]
        return [_boxes(number, *row) for number, row in enumerate(rows[: len(shown)])], rows


def _rows(typed: dict[str, Any]) -> list[list[str]]:
    """The stored rows, with what has been typed into those that have boxes."""
    rows = [list(row) for row in typed["rows"]]
    for row, low, high in zip(rows, typed["low"], typed["high"], strict=False):
        row[2:] = low or "", high or ""
    return rows


def _boxes(number: int, tag: str, mode: str, low: str, high: str) -> Component:
    name = f"{tag} in {mode}"
    boxes = [
        html.Label([
            html.Span(f"{end} limit of {name}", className="visually-hidden"),
            dbc.Input(value=value, id={"limit": number, "end": end.lower()}, placeholder=end),
        ])
        for end, value in (("Low", low), ("High", high))
    ]  # fmt: skip
    return html.Div([name, html.Div(boxes, className="period")])


def limit_text(value: float | None) -> str:
    return "" if value is None else f"{value:.10g}"


def _number(text: str) -> float | None:
    try:
        return float(text) if text.strip() else None
    except ValueError:
        raise InputError(f"A specification limit is a number such as 2.75, not “{text}”.") from None
