"""The frame around the pages, and which page an address shows."""

from urllib.parse import parse_qsl

import dash_bootstrap_components as dbc
from dash import ClientsideFunction, Dash, Input, Output, dcc, html
from dash.development.base_component import Component

from tkdash.errors import InputError
from tkdash.web.access import for_viewers, visitor
from tkdash.web.components import library
from tkdash.web.components.basics import empty_state, icon, notice
from tkdash.web.navigation import url
from tkdash.web.pages import (
    backtest,
    configure,
    investigate,
    monitor,
    quality,
    subspaces,
    trends,
    upkeep,
    upload,
)
from tkdash.web.pages.live import feed, notify, overview, watch
from tkdash.web.site import Site

PAGES = {
    "upload": upload,
    "configure": configure,
    "monitor": monitor,
    "quality": quality,
    "trends": trends,
    "subspaces": subspaces,
    "backtest": backtest,
    "investigate": investigate,
    "upkeep": upkeep,
    "live": overview,
    "watch": watch,
    "feed": feed,
    "notify": notify,
}
_PARTS_OF = {
    "subspaces": "configure",
}
_PARTS_OF |= dict.fromkeys(["investigate", "quality", "upkeep"], "monitor")
_PARTS_OF |= dict.fromkeys(["watch", "feed", "notify"], "live")
_FOR_VIEWERS = {
    "live",
    "watch",
    "monitor",
    "investigate",
    "quality",
    "upkeep",
    "backtest",
    "trends",
}
_TITLES = {
    "upload": "Upload",
    "trends": "Trends",
    "configure": "Model configuration",
    "monitor": "Monitoring",
    "backtest": "Backtest",
    "live": "Live",
}


def layout() -> Component:
    header = html.Header(
        [
            dcc.Link([html.Img(src="/assets/icon.svg", alt=""), "tkdash"], "/", className="brand"),
            html.Nav(id="navigation"),
            html.Button(icon("circle-half"), id="theme", title="Switch between light and dark"),
        ],
        className="top-bar",
    )
    return html.Div([
        dcc.Location(id="location", refresh=False),
        dcc.Store(id="destination"),
        dcc.Store(id="revision"),
        dcc.Store(id="uploaded"),
        header,
        html.Main(id="page"),
        library.dialog(),
        dbc.Toast(id="problem", header="That did not work", is_open=False, dismissable=True),
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    app.clientside_callback(ClientsideFunction("shell", "go"), Input("destination", "data"))

    @app.callback(
        Output("page", "children"),
        Output("navigation", "children"),
        Input("location", "pathname"),
        Input("location", "search"),
        Input("revision", "data"),
        running=[(Output("page", "className"), "busy", "")],
    )
    @for_viewers
    def show_page(path: str, search: str, revision: float) -> tuple[Component, list[Component]]:
        allowed = set(PAGES) if visitor().is_engineer else _FOR_VIEWERS
        name = path.strip("/") or ("upload" if "upload" in allowed else "live")
        query = dict(parse_qsl(search.lstrip("?")))
        try:
            if name not in PAGES:
                raise InputError("There is no page at this address.")
            if name not in allowed:
                raise InputError("This page needs the role of an engineer.")
            page = PAGES[name].layout(site, query)
        except InputError as error:
            query = {}
            page = empty_state("This view cannot be opened", str(error), "Go to the start", "/")
        section = "live" if "live" in query else _PARTS_OF.get(name, name)
        links: list[Component] = [
            dcc.Link(
                [html.Span(number, className="step"), title],
                url(other, data=query.get("data"), model=query.get("model")),
                className="current" if other == section else "",
            )
            for number, (other, title) in enumerate(
                filter(lambda page: page[0] in allowed, _TITLES.items()), 1
            )
        ]
        # A new key gives the page fresh components, instead of the last page's with new values.
        return html.Div([_damage(site), page], key=f"{path}{search}{revision}"), [*links, *_who()]


def _damage(site: Site) -> Component | None:
    items = site.workspace.database.damage.items
    text = (
        f"Damaged in the workspace, and passed over: {', '.join(items[:5])}"
        f"{f' and {len(items) - 5} more' if items[5:] else ''}. A backup can bring that back."
    )
    return notice(text, problem=True) if items and visitor().is_engineer else None


def _who() -> list[Component]:
    name, is_engineer, known_by = visitor()
    if known_by == "login":
        log_out = html.Button(f"Log out {name}", className="quiet")
        return [html.Form(log_out, action="/logout", method="POST", className="who")]
    role = "engineer" if is_engineer else "viewer"
    return [html.Span(f"{name} ({role})", className="who muted")] * (known_by == "proxy")
