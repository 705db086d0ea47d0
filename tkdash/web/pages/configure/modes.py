"""Choosing where the modes come from, and naming, merging or rejecting them."""

import re
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from tkdash.errors import InputError
from tkdash.modeling.modes import SOURCE_TAG, ModeRule
from tkdash.modeling.timeline import Period
from tkdash.web.components.basics import field, item_options
from tkdash.web.figures.style import mode_color
from tkdash.web.navigation import go, url
from tkdash.web.site import Site
from tkdash.workspace.shelf import Item

_SOURCES: Any = [
    {"label": "One mode", "value": "none"},
    {"label": "Find them automatically", "value": "auto"},
    {"label": "From a tag", "value": "tag"},
    {"label": "From marked periods", "value": "periods"},
    {"label": "One data set per mode", "value": "datasets"},
]


def controls(tags: list[Any], others: list[Item[Any]], rule: ModeRule | None) -> list[Component]:
    tag = dcc.Dropdown(tags, rule.tag or None if rule else None, id="mode-tag")
    edges = "; ".join(f"{edge:.10g}" for edge in rule.edges) if rule else ""
    split = dbc.Input(value=edges, id="mode-edges", debounce=True, placeholder="Such as 110; 140")
    datasets = dcc.Dropdown(item_options(others), multi=True, id="mode-datasets")
    return [
        field(
            "Operating modes",
            dbc.Select(_SOURCES, rule.source if rule else "none", id="mode-source"),
            "Grades or rates that each need their own normal.",
        ),
        html.Div(
            [field("Mode tag", tag), field("Split at", split, "For a number: ends of its ranges.")],
            className="only-for tag",
        ),
        html.Div(
            [
                field("The other modes' data sets", datasets, "They are copied into one new set."),
                dbc.Button("Combine", id="mode-combine", color="secondary", className="mb-2"),
            ],
            className="only-for datasets",
        ),
    ]


def source(dependency: type[Input | State]) -> dict[str, Any]:
    return {part: dependency(f"mode-{part}", "value") for part in ("source", "tag", "edges")}


def names(dependency: type[Input | State]) -> dict[str, Any]:
    return {
        "names": dependency({"mode": ALL, "part": "name"}, "value"),
        "used": dependency({"mode": ALL, "part": "use"}, "value"),
        "found": State({"mode": ALL, "part": "name"}, "placeholder"),
    }


def rule(
    chosen: dict[str, Any], periods: list[tuple[str, Period]], typed: dict[str, Any] | None
) -> ModeRule | None:
    renamed = _renamed(typed) if typed else {}
    match chosen["source"]:
        case "auto":
            return ModeRule("auto", names=renamed)
        case "tag":
            return ModeRule("tag", chosen["tag"] or "", _edges(chosen["edges"]), names=renamed)
        case "periods":
            return ModeRule("periods", periods=periods, names=renamed)
        case "datasets":
            raise InputError("Choose the other modes' data sets, and press Combine.")
    return None


def editors(counts: dict[str, int], renamed: dict[str, str]) -> list[Component]:
    def editor(code: int, label: str, rows: int) -> Component:
        name = renamed.get(label, label)
        box = dbc.Input(
            value=name or label,
            id={"mode": code, "part": "name"},
            placeholder=label,
            size="sm",
            debounce=True,
        )
        parts = [
            html.Span(className="swatch", style={"background": mode_color(code)}),
            html.Label([html.Span(f"Name of {label}", className="visually-hidden"), box]),
            html.Span(f"{rows:,} rows", className="muted"),
            dbc.Checkbox(label="Use", value=bool(name), id={"mode": code, "part": "use"}),
        ]
        return html.Div(parts, className="mode")

    title = html.Small(f"Modes found: {len(counts)}. Give two the same name to merge them.")
    return [title, *(editor(code, *mode) for code, mode in enumerate(counts.items()))]


def in_use(typed: dict[str, Any]) -> list[str]:
    renamed = _renamed(typed)
    return list(dict.fromkeys(filter(None, (renamed.get(name, name) for name in typed["found"]))))


def register(app: Dash, site: Site) -> None:
    @app.callback(Output("draft", "data-modes"), Input("mode-source", "value"))
    def reveal(chosen: str) -> str:
        return chosen

    @app.callback(
        Input("mode-combine", "n_clicks"),
        State("mode-datasets", "value"),
        State("dataset", "data"),
        prevent_initial_call=True,
    )
    def combine(_: int, others: list[str] | None, dataset: str) -> None:
        if not others:
            raise InputError("Choose at least one other data set.")
        go(url("configure", data=site.workspace.combine([dataset, *others]), mode=SOURCE_TAG))


def _renamed(typed: dict[str, Any]) -> dict[str, str]:
    rows = zip(typed["found"], typed["names"], typed["used"], strict=True)
    new = {found: ((name or "").strip() or found) if used else "" for found, name, used in rows}
    return {found: name for found, name in new.items() if name != found}


def _edges(typed: str | None) -> list[float]:
    parts = [part for part in re.split(r"[;\s]+|,\s", typed or "") if part]
    if not all(re.fullmatch(r"-?\d+(\.\d+)?", part) for part in parts):
        raise InputError(f"Split at needs numbers such as 110.5; 140, not “{typed}”.")
    return [float(part) for part in parts]
