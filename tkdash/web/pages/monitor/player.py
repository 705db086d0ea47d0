"""The status line, the replay controls and the charts. assets/replay.js sends the commands."""

import time
from typing import Any

import dash_bootstrap_components as dbc
import msgspec
from dash import ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component
from msgspec.structs import replace

from tkdash.web.access import for_viewers, visitor
from tkdash.web.components.basics import icon, slider
from tkdash.web.components.drill_down import drill_down, monitor_charts, raw_switch
from tkdash.web.components.status import so_far, status_at, status_line
from tkdash.web.figures import control_charts
from tkdash.web.figures.sparkline import alarm_strip
from tkdash.web.navigation import Query, go, url
from tkdash.web.pages.monitor.replay import SPEEDS, Replay, advance, obey, showing, usual_speed
from tkdash.web.panels import panels
from tkdash.web.run import Run
from tkdash.web.site import Site
from tkdash.web.subject import Subject, span_of


def layout(subject: Subject, run: Run, query: Query, choices: Component) -> list[Component]:
    replay = _from_address(run, query)
    charts = panels(run, raw=replay.raw)
    figure = control_charts.draw(run.axis, charts, replay.viewport)
    return [
        html.Div(
            [html.Div(_status(subject, replay), id="status"), choices], className="monitor-top"
        ),
        _controls(run, replay),
        monitor_charts("charts", run, charts, figure),
        dcc.Store(id="replay", data=msgspec.to_builtins(replay)),
        dcc.Store(id="subject", data=subject.query),
        dcc.Store(id="command"),
        dcc.Interval(id="tick", interval=120, n_intervals=0, max_intervals=int(replay.playing)),
    ]


def register(app: Dash, site: Site) -> None:
    app.clientside_callback(
        ClientsideFunction("replay", "command"),
        Output("command", "data"),
        Input("play", "n_clicks"),
        Input("show-all", "n_clicks"),
        Input("next-event", "n_clicks"),
        Input("seek", "value"),
        Input("charts", "relayoutData"),
        Input("event-list", "selectedRows"),
        State("replay", "data"),
        prevent_initial_call=True,
    )
    app.clientside_callback(
        ClientsideFunction("replay", "remember"),
        Input("replay", "data"),
        State("model", "value"),
        State("data", "value"),
    )

    @app.callback(
        Input("to-subspaces", "n_clicks"),
        State("replay", "data"),
        State("model", "value"),
        State("data", "value"),
        prevent_initial_call=True,
    )
    @for_viewers
    def open_subspaces(_: int, stored: dict[str, Any], model: str, data: str) -> None:
        go(url("subspaces", model=model, data=data, row=str(int(stored["cursor"]))))

    @app.callback(
        Input("to-quality", "n_clicks"),
        State("replay", "data"),
        State("subject", "data"),
        prevent_initial_call=True,
    )
    @for_viewers
    def open_quality(_: int, stored: dict[str, Any], query: Query) -> None:
        subject, shown = site.subject(query), msgspec.convert(stored, Replay).rows
        go(subject.url("quality", subject.run(None).span(shown)))

    @app.callback(
        Input("investigate", "n_clicks"),
        Input("charts-clicked", "data"),
        State("replay", "data"),
        State("subject", "data"),
        prevent_initial_call=True,
    )
    @for_viewers
    def investigate(_: int, clicked: Any, stored: dict[str, Any], query: Query) -> None:
        subject, shown = site.subject(query), msgspec.convert(stored, Replay).rows
        drill_down(
            subject,
            subject.run(None),
            shown,
            clicked if ctx.triggered_id == "charts-clicked" else None,
        )

    @app.callback(
        Output("charts", "figure"),
        Output("replay", "data"),
        Output("status", "children"),
        Output("play", "children"),
        Output("tick", "max_intervals"),
        Input("command", "data"),
        Input("tick", "n_intervals"),
        Input("log", "value"),
        Input("raw", "value"),
        Input("changes-noted", "data"),
        State("speed", "value"),
        State("replay", "data"),
        State("model", "value"),
        State("data", "value"),
        prevent_initial_call=True,
    )
    @for_viewers
    def move(
        command: Any,
        ticks: int,
        log: bool,
        raw: bool,
        _: int,
        speed: str,
        stored: Any,
        model: str,
        data: str,
    ) -> tuple[Any, ...]:
        # Dash drops an answer that a newer request overtakes, so compare with what was drawn
        # instead of asking which input fired.
        subject = site.subject({"model": model, "data": data})
        run, before, now = subject.run(None), msgspec.convert(stored, Replay), time.time()
        commanded = bool(command) and command["id"] != before.command
        if commanded:
            replay = obey(before, run, command["action"], command.get("value"), int(speed))
            replay = replace(replay, command=command["id"], at=now)
        else:
            replay = advance(before, run.rows, int(speed), now) if before.playing else before
        replay = replace(replay, log=log, raw=raw)

        figure: Any = no_update
        if (
            commanded
            or (log, raw) != (before.log, before.raw)
            or replay.rows.start - replay.drawn_from > replay.span
        ):
            replay = replace(replay, drawn_from=replay.rows.start)
            figure = control_charts.draw(run.axis, panels(run, raw=raw), replay.viewport)
        elif replay.rows.stop > before.rows.stop:
            figure = control_charts.extend(
                run.axis, panels(run, raw=raw), replay.viewport, before.rows.stop
            )
        # Each answer allows one more tick, so that a slow computer skips frames and never lags.
        allowed = ticks + 1 if replay.playing else 0
        return figure, msgspec.to_builtins(replay), _status(subject, replay), _play(replay), allowed


def _from_address(run: Run, query: Query) -> Replay:
    row, span = run.row_count(query.get("row")), run.row_count(query.get("span"))
    replay = Replay(
        row,
        span,
        log=query.get("scale") != "linear",
        raw=query.get("charts") == "raw",
        at=time.time(),
    )
    if "during" in query:
        replay = showing(replay, run, span_of(query))
    if "play" in query:
        replay = obey(replay, run, "play", None, usual_speed(run.rows))
    return replace(replay, drawn_from=replay.rows.start)


def _status(subject: Subject, replay: Replay) -> Component:
    run, row = subject.run(None), replay.rows.stop - 1
    status = status_at(run, row, subject.change_entries())
    return status_line(status._replace(detail=f"{status.detail} {so_far(run, row)}".strip()))


def _play(replay: Replay) -> list[Any]:
    return [icon("pause-fill"), "Pause"] if replay.playing else [icon("play-fill"), "Play"]


def _controls(run: Run, replay: Replay) -> Component:
    speeds: Any = [{"label": f"{speed:,} rows/s", "value": str(speed)} for speed in SPEEDS]
    speed = dbc.Select(speeds, str(usual_speed(run.rows)), id="speed", size="sm")
    seek = slider("seek", 1, max(run.rows, 2), 1, replay.rows.stop)
    strip = html.Img(src=alarm_strip(run.alarm_events, run.rows), alt="Where the events lie")
    quiet: dict[str, Any] = {"color": "secondary", "size": "sm"}
    return html.Div(
        [
            dbc.Button(_play(replay), id="play", **quiet),
            html.Label([html.Span("Speed", className="visually-hidden"), speed]),
            html.Div([seek, strip], className="seek"),
            dbc.Button("Next event", id="next-event", disabled=not len(run.alarm_events), **quiet),
            dbc.Button("Show all", id="show-all", **quiet),
            dbc.Button("Subspaces", id="to-subspaces", **quiet)
            if run.model.method.shared and visitor().is_engineer
            else None,
            dbc.Button("Quality", id="to-quality", **quiet) if run.model.quality else None,
            dbc.Switch(label="Log scale", value=replay.log, id="log"),
            raw_switch("raw", replay.raw, bool(run.column("followed").any())),
            html.A(id="event-count", href="#events", className="btn btn-secondary btn-sm"),
            dbc.Button("Investigate", id="investigate", size="sm"),
        ],
        className="toolbar",
    )
