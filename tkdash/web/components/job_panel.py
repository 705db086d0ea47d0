"""A job's progress. When the job ends, the page moves on to its result."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from tkdash.web.components.basics import notice
from tkdash.web.jobs import CancelledError, Job
from tkdash.web.navigation import go, refresh
from tkdash.web.site import Site


def job_panel(job: Job) -> Component:
    if job.error:
        return notice(str(job.error), problem=not isinstance(job.error, CancelledError))
    return html.Div(
        [
            html.Div([html.Strong(job.title), html.Span(job.step, id="job-step")]),
            dbc.Progress(id="job-share", value=100 * job.share),
            dbc.Button("Cancel", id="job-cancel", color="secondary", size="sm"),
            dcc.Store(id="job-id", data=job.id),
            dcc.Interval(id="job-clock", interval=120, max_intervals=1),
        ],
        className="job",
        role="status",
    )


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Output("job-step", "children"),
        Output("job-share", "value"),
        Output("job-clock", "max_intervals"),
        Input("job-clock", "n_intervals"),
        State("job-id", "data"),
    )
    def follow(ticks: int | None, job_id: str) -> tuple[Any, ...]:
        job = site.jobs.get(job_id)
        result, error = job.result, job.error
        if result:
            go(result, replace=True)
        elif error:
            refresh()
        # Each answer allows one more tick, so that a busy server is never asked twice at once.
        allowed = 0 if result or error else (ticks or 0) + 1
        return "Stopping" if job.cancelled else job.step, 100 * job.share, allowed

    @app.callback(Input("job-cancel", "n_clicks"), State("job-id", "data"))
    def cancel(clicks: int | None, job_id: str) -> None:
        if clicks:
            site.jobs.get(job_id).cancelled = True
