"""The table of tags, with each one's role and limits. assets/tags.js keeps its two stores."""

from typing import Any

import dash_ag_grid as dag
import dash_bootstrap_components as dbc
import numpy as np
import pandas as pd
from dash import ClientsideFunction, Dash, Input, State, dcc, html
from dash.development.base_component import Component

from tkdash.analytics.arrays import known_values
from tkdash.analytics.screening import is_counter
from tkdash.modeling.recipe import Recipe
from tkdash.web.components.basics import search_box
from tkdash.web.figures.sparkline import sparkline
from tkdash.web.pages.configure.specification import limit_text
from tkdash.workspace.store import DatasetDetails

_ROLES = ["watched", "context", "quality", "adjustable", "ignored"]
_VISIBLE_ROWS = 9
_HELP = (
    "Quality is what the product is judged by. Context, such as load or weather, explains the "
    "others and raises no alarm. Adjustable tags are watched, and offered as moves. "
    "Passing a limit is an alarm."
)


def layout(frame: pd.DataFrame, details: DatasetDetails, recipe: Recipe) -> Component:
    numbers, descriptions, units = (
        frame.select_dtypes("number"),
        details.descriptions,
        details.units,
    )
    limits = {
        each.tag: (limit_text(each.low), limit_text(each.high))
        for each in recipe.specification
        if not each.mode
    }
    rows = []
    for tag in numbers.columns:
        values, (low, high) = numbers[tag].to_numpy(dtype=np.float64), limits.get(tag, ("", ""))
        known = known_values(values)
        counts = known.size > 1 and bool(is_counter(known))
        note = (
            recipe.calculated.get(tag)
            or "a counter" * counts
            or details.report.suspected.get(tag, "")
        )
        rows.append({
            "tag": tag,
            "description": descriptions.get(tag, ""),
            "unit": units.get(tag, ""),
            "trend": sparkline(values),
            "role": _role(tag, recipe, is_counter=counts),
            "low": low,
            "high": high,
            "note": "lab results" if details.report.kinds.get(tag) == "lab" else note,
            "counter": counts,
        })  # fmt: skip
    bulk: Any = [{"label": role.title(), "value": role} for role in _ROLES]
    tools = [
        html.H2("Tags"),
        search_box("tag-search"),
        html.Label(
            [
                html.Span("Role of all shown", className="visually-hidden"),
                dbc.Select(bulk, id="tag-bulk", size="sm", placeholder="Make all shown…"),
            ]
        ),
    ]
    return html.Section(
        [
            html.Div(tools, className="toolbar"),
            _grid(rows),
            html.Small(_HELP),
            dcc.Store(
                id="tag-roles", data={row["tag"]: [row["role"], row["counter"]] for row in rows}
            ),
            dcc.Store(id="tag-limits", data=limits),
            dcc.Store(id="tag-request"),
        ],
        className="panel",
    )


def register(app: Dash) -> None:
    grid = State("tags", "id")
    for function, source in {
        "search": Input("tag-search", "value"),
        "giveAllShown": Input("tag-bulk", "value"),
        "give": Input("tag-request", "data"),
    }.items():
        app.clientside_callback(
            ClientsideFunction("tags", function), source, grid, prevent_initial_call=True
        )


def with_role(roles: dict[str, Any], role: str) -> list[str]:
    return [tag for tag, (own, _) in roles.items() if own == role]


def chosen(roles: dict[str, Any]) -> dict[str, Any]:
    """As fields of a recipe. Tags are listed only to keep a counter, which a fit leaves out."""
    fields: dict[str, Any] = {role: with_role(roles, role) for role in _ROLES[1:]}
    used = [tag for tag, (role, _) in roles.items() if role not in ("ignored", "quality")]
    return fields | {"tags": used if any(roles[tag][1] for tag in used) else None}


def _role(tag: str, recipe: Recipe, *, is_counter: bool) -> str:
    for role in _ROLES[1:]:
        if tag in getattr(recipe, role):
            return role
    is_used = not is_counter if recipe.tags is None else tag in recipe.tags
    return "watched" if is_used else "ignored"


def _grid(rows: list[dict[str, Any]]) -> Component:
    control = {"suppressKeyboardEvent": {"function": "params.event.key != 'Tab'"}}
    unsearched = {"getQuickFilterText": {"function": "''"}}
    limit = control | unsearched | {"cellRenderer": "Limit", "width": 96, "sortable": False}
    columns: list[dict[str, Any]] = [
        {"field": "tag", "flex": 3, "tooltipField": "tag"},
        {
            "field": "description",
            "flex": 3,
            "tooltipField": "description",
            "hide": not any(row["description"] for row in rows),
        },
        {"field": "unit", "width": 84, "tooltipField": "unit"},
        {"field": "trend", "cellRenderer": "Picture", "sortable": False, "flex": 2} | unsearched,
        {
            "field": "role",
            "cellRenderer": "Role",
            "cellRendererParams": {"roles": _ROLES},
            "width": 150,
        }
        | control,
        {"field": "low"} | limit,
        {"field": "high"} | limit,
        {
            "field": "note",
            "flex": 2,
            "tooltipField": "note",
            "hide": not any(row["note"] for row in rows),
        },
    ]
    grid: Component = dag.AgGrid(
        id="tags",
        columnDefs=columns,
        rowData=rows,
        defaultColDef={"cellDataType": False},
        dashGridOptions={"rowHeight": 30, "headerHeight": 32, "suppressCellFocus": True},
        style={"height": f"{30 * min(len(rows), _VISIBLE_ROWS) + 36}px"},
    )
    return grid
