"""From a dropped file to a data set."""

from dataclasses import dataclass, field, replace
from pathlib import PureWindowsPath
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, ctx, html
from dash.development.base_component import Component

from tkdash.errors import AmbiguityError
from tkdash.historian.reader import read
from tkdash.progress import Progress
from tkdash.web.components.basics import icon, notice
from tkdash.web.components.job_panel import job_panel
from tkdash.web.jobs import Job
from tkdash.web.navigation import go, url
from tkdash.web.site import Site


@dataclass(frozen=True)
class Import:
    upload: str
    name: str
    answers: dict[str, Any] = field(default_factory=dict)


def drop_zone() -> Component:
    """assets/upload.js drives these parts."""
    invitation = [
        icon("cloud-arrow-up"),
        html.Strong("Drop a file here, or choose one"),
        html.Small("CSV or Excel, with a column per tag and a row per time stamp. Up to 2 GiB."),
    ]
    sending = [
        html.Div([html.Strong("Uploading"), html.Span(id="upload-name")]),
        dbc.Progress(id="upload-share", value=0),
        dbc.Button("Cancel", id="upload-cancel", color="secondary", size="sm"),
    ]
    return html.Div([
        html.Button(invitation, id="drop-zone"),
        html.Div(sending, id="upload-progress", className="job", hidden=True),
    ])  # fmt: skip


def progress(job: Job) -> Component:
    """The job's progress, or the question that the file cannot answer."""
    if not isinstance(job.error, AmbiguityError):
        return job_panel(job)
    answers = [
        dbc.Button(meaning.capitalize(), id={"job": job.id, "answer": value}, size="sm")
        for value, meaning in job.error.choices.items()
    ]
    return notice(f"{job.error.problem} Which is it?", *answers)


def register(app: Dash, site: Site) -> None:
    @app.callback(Input("uploaded", "data"), prevent_initial_call=True)
    def begin(uploaded: dict[str, str] | None) -> None:
        if uploaded:
            _start(site, Import(uploaded["id"], uploaded["name"]))

    @app.callback(Input({"job": ALL, "answer": ALL}, "n_clicks"), prevent_initial_call=True)
    def answer(clicks: list[int | None]) -> None:
        if any(clicks):
            button: Any = ctx.triggered_id
            job = site.jobs.get(button["job"])
            if isinstance(job.request, Import) and isinstance(job.error, AmbiguityError):
                answers = job.request.answers | {job.error.option: button["answer"]}
                _start(site, replace(job.request, answers=answers))


def _start(site: Site, request: Import) -> None:
    def work(progress: Progress) -> str:
        asking = False
        try:
            data = read(site.uploads.path(request.upload), **request.answers, progress=progress)
        except AmbiguityError:
            asking = True
            raise
        finally:
            if not asking:
                site.uploads.discard(request.upload)
        progress(0.9, "Saving the data set")
        name = PureWindowsPath(request.name).stem.strip() or "Export"
        return url("upload", data=site.workspace.add_dataset(name, data))

    go(url("upload", job=site.jobs.start(f"Reading {request.name}", work, request).id))
