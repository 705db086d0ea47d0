"""One live monitor's status, charts and events."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash.development.base_component import Component

from tkdash.diagnosis.course import surroundings
from tkdash.errors import InputError
from tkdash.live.worker import Worker
from tkdash.times import rough_duration
from tkdash.web.access import for_viewers, visitor
from tkdash.web.components.basics import link_button
from tkdash.web.components.changes import change_list, change_panel
from tkdash.web.components.drill_down import drill_down, monitor_charts, raw_switch
from tkdash.web.components.event_list import event_list, event_rows
from tkdash.web.components.status import Status, status_at, status_line
from tkdash.web.components.ticker import heartbeat, pausing, ticker
from tkdash.web.figures import control_charts
from tkdash.web.figures.axis import BUCKETS, bucket_size, zoomed_range
from tkdash.web.live_subject import live_run
from tkdash.web.navigation import Query, refresh, remember, url
from tkdash.web.pages.live.state import interruption, ongoing
from tkdash.web.panels import panels
from tkdash.web.run import Run
from tkdash.web.site import Site
from tkdash.web.subject import Subject, span_of, span_text

_WINDOWS = (300, 3000, 30_000)


def layout(site: Site, query: Query) -> Component:
    settings = link_button(
        "Settings", url("feed", live=query.get("live")), primary=False, small=True
    )
    tools = [settings] * visitor().is_engineer
    if problem := site.runner.broken.get(query.get("live", "")):
        return html.Div(
            [status_line(Status("stale", "Not started", problem)), *tools], className="monitor"
        )
    subject, worker = site.subject(query), site.runner.worker(query.get("live", ""))
    query = subject.query | {
        key: query[key] for key in ("during", "rows", "charts") if key in query
    }
    step, (run, rows) = worker.setup.lengths.step / 1000, _in_view(worker, query)
    windows: Any = [
        {"label": f"Last {rough_duration(n * step)}", "value": str(n)} for n in _WINDOWS
    ]
    window = dbc.Select(windows, str(_window(query)), id="window", size="sm")
    about = f"{subject.model.name}, version {subject.model.details.version}"
    toolbar = [
        html.H2(subject.name),
        html.Small(about, className="grow"),
        html.Label([html.Span("Time shown", className="visually-hidden"), window]),
        dbc.Button(
            "Follow", id="follow", size="sm", color="secondary", disabled="during" not in query
        ),
        raw_switch("live-raw", "charts" in query, True),
        *[link_button("Quality", subject.url("quality"), primary=False, small=True)]
        * bool(run.model.quality),
        link_button("Trends", subject.url("trends"), primary=False, small=True),
        *tools,
        html.A("Events", href="#events", className="btn btn-secondary btn-sm"),
        dbc.Button("Investigate", id="live-investigate", size="sm", disabled=not run.rows),
    ]
    charts = (
        monitor_charts("live-charts", run, panels(run), _figure(run, rows, query))
        if run.rows
        else None
    )
    top = [
        html.Div(_status(subject, worker), id="live-status"),
        html.Div(toolbar, className="toolbar"),
        charts,
    ]
    return html.Div([
        ticker("watch"),
        html.Div(top, className="monitor"),
        change_panel(subject),
        event_list(subject, "live-events", event_rows(subject, subject.entries())),
        dcc.Store(id="watched", data=query),
        dcc.Store(id="drawn", data=_mark(site, worker, query)),
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Output("live-status", "children"),
        Output("watch-beat", "children"),
        Output("drawn", "data"),
        Input("watch-clock", "n_intervals"),
        Input("watched", "data"),
        Input("changes-noted", "data"),
        State("drawn", "data"),
        running=pausing("watch"),
        prevent_initial_call=True,
    )
    @for_viewers
    def update(_: int, query: Query, noted: int, drawn: dict[str, Any]) -> tuple[Any, ...]:
        try:
            worker = site.runner.worker(query["live"])
        except InputError:
            refresh()
            return (no_update,) * 3
        mark, subject = _mark(site, worker, query), site.subject(query)
        if mark["changes"] != drawn["changes"]:
            set_props("changes", {"children": change_list(subject)})
        if mark["page"] != drawn["page"]:
            refresh()
        elif mark["charts"] != drawn["charts"]:
            set_props("live-charts", {"figure": _figure(*_in_view(worker, query), query)})
        if mark["events"] != drawn["events"]:
            set_props("live-events", {"rowData": event_rows(subject, subject.entries())})
        return _status(subject, worker), heartbeat(), mark

    @app.callback(
        Output("watched", "data"),
        Output("follow", "disabled"),
        Input("window", "value"),
        Input("follow", "n_clicks"),
        Input("live-raw", "value"),
        Input("live-charts", "relayoutData", allow_optional=True),
        Input("live-events", "selectedRows"),
        State("watched", "data"),
        prevent_initial_call=True,
    )
    @for_viewers
    def look(window: str, _: int, raw: bool, relayout: Any, events: Any, query: Query) -> Any:
        view, zoom = {"live": query["live"], "rows": window}, zoomed_range(relayout)
        view |= {"charts": "raw"} if raw else {}
        if ctx.triggered_id == "live-raw":
            view |= {key: query[key] for key in ("during",) if key in query}
        elif ctx.triggered_id == "live-events":
            if not events:
                return no_update
            view["during"] = span_text(events[0]["span"])
        elif ctx.triggered_id == "live-charts" and zoom:
            run = _in_view(site.runner.worker(query["live"]), query)[0]
            view["during"] = span_text(run.span(run.axis.rows_between(*zoom)))
        elif ctx.triggered_id == "live-charts" and not (relayout or {}).get("xaxis.autorange"):
            return no_update
        remember(url("watch", **view))
        return view, "during" not in view

    @app.callback(
        Input("live-investigate", "n_clicks"),
        Input("live-charts-clicked", "data", allow_optional=True),
        State("watched", "data"),
        prevent_initial_call=True,
    )
    @for_viewers
    def investigate(clicks: int | None, clicked: Any, query: Query) -> None:
        point = clicked if ctx.triggered_id == "live-charts-clicked" else None
        if clicks or point:
            drill_down(
                site.subject(query), *_in_view(site.runner.worker(query["live"]), query), point
            )


def _window(query: Query) -> int:
    return next((rows for rows in _WINDOWS if str(rows) == query.get("rows")), _WINDOWS[0])


def _in_view(worker: Worker, query: Query) -> tuple[Run, slice]:
    if "during" in query:
        run = live_run(worker, span := span_of(query))
        if (rows := run.rows_in(span)).stop > rows.start:
            return run, surroundings(run, rows)
    run = live_run(worker, None, _window(query))
    shown = _window(query) * worker.setup.lengths.step / 1000
    return run, run.rows_in((run.times.max(initial=0) - shown, float("inf")))


def _mark(site: Site, worker: Worker, query: Query) -> dict[str, Any]:
    """What each part of the page depends on. A long window need not be drawn for every row."""
    events, last_row = worker.history.events(), worker.pulse.last_row
    noted = site.workspace.logbook.count()
    stride = worker.setup.lengths.step * max(_window(query) // BUCKETS, 1)
    return {
        "page": [worker.setup.version.id, last_row > 0],
        "charts": [
            query.get("during") or f"{_window(query)} {last_row // stride}",
            query.get("charts"),
        ],
        "changes": [noted, [event.finding for event in events if event.parts and event.ongoing]],
        "events": str(hash((noted, *((event.span, event.ongoing) for event in events)))),
    }


def _figure(run: Run, rows: slice, query: Query) -> Any:
    view = control_charts.Viewport(rows, rows.stop - 1, bucket_size(rows.stop - rows.start), True)
    return control_charts.draw(run.axis, panels(run, raw="charts" in query), view)


def _status(subject: Subject, worker: Worker) -> Component:
    if interrupted := interruption(worker):
        return status_line(Status(*interrupted))
    run = live_run(worker, None, _WINDOWS[0])
    status = status_at(run, run.rows - 1, subject.change_entries(), ongoing(worker))
    return status_line(status._replace(detail=f"{worker.pulse.warning} {status.detail}".strip()))
