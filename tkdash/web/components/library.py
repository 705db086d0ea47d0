"""Lists of what the workspace keeps, with rename and delete."""

from collections.abc import Callable, Sequence
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from tkdash.web.components.basics import icon
from tkdash.web.navigation import go, refresh
from tkdash.web.site import Site
from tkdash.workspace.shelf import LONGEST_NAME, Item, Shelf

_AFTER_DELETE = {
    "datasets": "Models fitted on it keep a copy until they are deleted. This cannot be undone.",
    "models": "All its versions go too. Its data set is kept. This cannot be undone.",
}


def item_list(
    shelf: str,
    items: Sequence[Item[Any]],
    address: Callable[[Item[Any]], str],
    describe: Callable[[Item[Any]], str],
) -> Component:
    def button(item: Item[Any], action: str, symbol: str) -> Component:
        identity = {"shelf": shelf, "item": item.id, "action": action}
        title = f"{action.title()} {item.name}"
        return html.Button(icon(symbol), id=identity, title=title, className="quiet")

    rows = [
        html.Li([
            html.Div([dcc.Link(item.name, address(item)), html.Small(describe(item))]),
            button(item, "rename", "pencil"),
            button(item, "delete", "trash"),
        ])
        for item in items
    ]  # fmt: skip
    return html.Ul(rows, className="library")


def dialog() -> Component:
    name = dbc.Input(id="dialog-name", maxlength=LONGEST_NAME, autofocus=True)
    buttons = [
        dbc.Button("Cancel", id="dialog-cancel", color="secondary"),
        dbc.Button(id="dialog-confirm"),
    ]
    modal: Component = dbc.Modal(
        [
            dbc.ModalHeader(dbc.ModalTitle(id="dialog-title")),
            dbc.ModalBody([html.Label(id="dialog-text", htmlFor="dialog-name"), name]),
            dbc.ModalFooter(buttons),
            dcc.Store(id="dialog-request"),
        ],
        id="dialog",
        fade=False,
    )
    return modal


def register(app: Dash, site: Site) -> None:
    shelves: dict[str, Shelf[Any]] = {
        "datasets": site.workspace.datasets,
        "models": site.workspace.models,
    }
    deletions = {"datasets": site.workspace.delete_dataset, "models": site.delete_model}

    @app.callback(
        Output("dialog-request", "data"),
        Input({"shelf": ALL, "item": ALL, "action": ALL}, "n_clicks"),
        prevent_initial_call=True,
    )
    def ask(_: list[int | None]) -> Any:
        if not any(trigger["value"] for trigger in ctx.triggered):
            raise PreventUpdate
        request: Any = ctx.triggered_id
        name = shelves[request["shelf"]].get(request["item"]).name
        action, deleting = request["action"].title(), request["action"] == "delete"
        text = _AFTER_DELETE[request["shelf"]] if deleting else "New name"
        set_props("dialog-title", {"children": f"{action} “{name}”"})
        set_props("dialog-text", {"children": text})
        set_props("dialog-name", {"value": name, "className": "d-none" if deleting else ""})
        color = "danger" if deleting else "primary"
        set_props("dialog-confirm", {"children": action, "color": color})
        set_props("dialog", {"is_open": True})
        return request

    @app.callback(
        Input("dialog-confirm", "n_clicks"),
        Input("dialog-name", "n_submit"),
        Input("dialog-cancel", "n_clicks"),
        State("dialog-name", "value"),
        State("dialog-request", "data"),
        State("location", "pathname"),
        prevent_initial_call=True,
    )
    def answer(*values: Any) -> None:
        name, request, path = values[-3:]
        if ctx.triggered_id != "dialog-cancel":
            if request["action"] == "delete":
                deletions[request["shelf"]](request["item"])
                go(path, replace=True)
            else:
                shelves[request["shelf"]].rename(request["item"], name or "")
            refresh()
        set_props("dialog", {"is_open": False})
