"""Live: every monitor at a glance."""

from functools import lru_cache
from typing import Any

import dash_ag_grid as dag
from dash import Dash, Input, Output, html
from dash.development.base_component import Component

from tkdash.diagnosis.log import entry
from tkdash.web.access import for_viewers, visitor
from tkdash.web.components.basics import heading, link_button, notice
from tkdash.web.components.ticker import heartbeat, pausing, ticker
from tkdash.web.figures.sparkline import health_line
from tkdash.web.live_subject import live_subject
from tkdash.web.navigation import Query, url
from tkdash.web.pages.live.state import age, live_state
from tkdash.web.site import Site

_ROW_HEIGHT = 38
_COLUMNS: list[dict[str, Any]] = [
    {"field": "name", "headerName": "Monitor", "cellRenderer": "Named", "flex": 2, "filter": True},
    {"field": "state", "width": 165, "cellClass": "state"},
    {"field": "detail", "headerName": "", "flex": 3, "tooltipField": "detail", "sortable": False},
    {"field": "mode", "width": 130},
    {"field": "health", "cellRenderer": "Picture", "width": 220, "sortable": False},
    {"field": "open", "headerName": "Open events", "width": 120, "type": "rightAligned"},
    {"field": "age", "headerName": "Last reading", "width": 120, "sortable": False},
]
_TONES = ("quality", "unknown", "process", "stale", "changed")
"""Those that need a look, the gravest first."""


def layout(site: Site, query: Query) -> Component:
    actions = [
        link_button("Notifications", url("notify"), primary=False),
        link_button("Connect the demo plant", url("feed", demo="plant"), primary=False),
        link_button("New live monitor", url("feed", model=query.get("model"))),
    ] * visitor().is_engineer
    rows = _rows(site)
    if not rows:
        about = "A live monitor scores a folder, a database or an OPC UA server, day and night."
        parts = [
            html.H1("Nothing is live yet"),
            html.P(about),
            html.Div(actions, className="actions"),
        ]
        return html.Div(parts, className="empty")
    grid = dag.AgGrid(
        id="monitors",
        columnDefs=_COLUMNS,
        rowData=rows,
        getRowId="params.data.id",
        defaultColDef={"cellDataType": False},
        rowClassRules={f"tone-{tone}": f"params.data.tone == '{tone}'" for tone in _TONES},
        dashGridOptions={"rowHeight": _ROW_HEIGHT, "headerHeight": 32, "animateRows": False},
        style={"height": f"min({_ROW_HEIGHT * max(len(rows), 3) + 52}px, 100vh - 140px)"},
    )
    detail = "An event is open until somebody acknowledges it."
    top = heading(html.Span(_headline(rows), id="live-headline"), detail, *actions)
    return html.Div([top, ticker("overview"), grid])


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Output("monitors", "rowData"),
        Output("live-headline", "children"),
        Output("overview-beat", "children"),
        Input("overview-clock", "n_intervals"),
        running=pausing("overview"),
        prevent_initial_call=True,
    )
    @for_viewers
    def refresh(_: int) -> tuple[Any, ...]:
        rows, problems = _rows(site), site.runner.notifier.problems.values()
        failing = [notice(f"Notifications are waiting. {text}", problem=True) for text in problems]
        return rows, _headline(rows), [heartbeat(), *failing]


def _headline(rows: list[dict[str, Any]]) -> str:
    troubled = [
        f"{row['name']}: {row['state'].lower()}"
        for tone in _TONES
        for row in rows
        if row["tone"] == tone
    ]
    if troubled:
        return troubled[0] + f", and {len(troubled) - 1} more need a look" * bool(troubled[1:])
    running = sum(row["tone"] in ("normal", "acknowledged") for row in rows)
    return (
        f"{running} of {len(rows)} running, with no fault"
        if running
        else "All are paused or stopped"
    )


def _rows(site: Site) -> list[dict[str, Any]]:
    rows, noted = [], site.workspace.logbook.count()
    for key, settings in site.runner.saved.all().items():
        row: dict[str, Any] = {"id": key, "name": settings.name, "address": url("watch", live=key)}
        if worker := site.runner.workers.get(key):
            tone, word, detail = live_state(worker, live_subject(key, worker).change_entries())
            events = len(worker.history.events())
            row |= {"tone": tone, "state": word, "detail": detail, "mode": worker.pulse.mode}
            row |= {"age": age(worker), "open": _open_events(site, key, events, noted)}
            rows.append(row | {"health": health_line(worker.pulse.health)})
        else:
            why = site.runner.broken.get(key, "")
            rows.append(row | {"tone": "stale", "state": "Not started", "detail": why})
    return rows


@lru_cache(maxsize=1000)
def _open_events(site: Site, key: str, *counts: int) -> int:
    """Events and notes are only ever added, so their `counts` tell when to look again."""
    notes, events = site.workspace.logbook.notes(key), site.runner.worker(key).history.events()
    return sum(entry(event, notes, []).state == "New" for event in events)
