"""From dropped files to their receipt."""

import dash_bootstrap_components as dbc
from dash import Dash, Input, html
from dash.development.base_component import Component

from tkdash.historian.bounds import MOST_BYTES
from tkdash.historian.choices import Choices
from tkdash.progress import Progress
from tkdash.web.components.basics import icon
from tkdash.web.jobs import CancelledError
from tkdash.web.navigation import go, url
from tkdash.web.site import Site
from tkdash.web.staging import stage


def drop_zone() -> Component:
    """assets/upload.js drives these parts."""
    invitation = [
        icon("cloud-arrow-up"),
        html.Strong("Drop files here, or choose them"),
        html.Small(
            "Historian and lab exports as they are: CSV, text, Excel, Parquet, DBF or zip. "
            f"Up to {MOST_BYTES // 2**30} GiB. Or a model's .tkm file."
        ),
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


def start_reading(site: Site, upload: str, choices: Choices | None) -> None:
    sources, again = site.uploads.sources(upload), choices is not None

    def work(progress: Progress) -> str:
        try:
            site.keep_staged(upload, stage(site.workspace, sources, choices, progress))
        except CancelledError, MemoryError:
            if not again:
                site.uploads.discard(upload)
            raise
        return url("upload", receipt=upload)

    job = site.jobs.start(f"Reading {sources[0].name}", work)
    go(url("upload", receipt=upload if again else None, job=job.id), replace=again)


def register(app: Dash, site: Site) -> None:
    @app.callback(Input("uploaded", "data"), prevent_initial_call=True)
    def begin(upload: str) -> None:
        source, *others = site.uploads.sources(upload)
        if others or source.suffix != ".tkm":
            return start_reading(site, upload, None)
        try:
            return go(url("configure", model=site.versions.bring_in(source.name, source.path)))
        finally:
            site.uploads.discard(upload)
