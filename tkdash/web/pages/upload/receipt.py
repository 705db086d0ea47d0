"""The receipt: how an upload was read, to check and change before it is stored."""

from pathlib import PureWindowsPath
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, State, ctx, dcc, html
from dash.development.base_component import Component

from tkdash.errors import AmbiguityError
from tkdash.historian.appending import append
from tkdash.historian.formats import open_sheets
from tkdash.historian.report import Data
from tkdash.historian.summary import extent
from tkdash.progress import Progress, part_of
from tkdash.web.components.basics import card, heading, notice
from tkdash.web.components.job_panel import job_panel
from tkdash.web.navigation import Query, go, url
from tkdash.web.pages.upload import assumptions, tables
from tkdash.web.pages.upload.importing import start_reading
from tkdash.web.site import Site
from tkdash.web.staging import Staged, answered

_NEW = "new"


def layout(site: Site, query: Query) -> Component:
    # While it is read again, anything typed would be lost to the page that follows.
    rereading = "job" in query and not site.jobs.get(query["job"]).error
    busy = job_panel(site.jobs.get(query["job"])) if "job" in query else None
    return html.Div([busy, html.Fieldset(_receipt(site, query), disabled=rereading)])


def _receipt(site: Site, query: Query) -> Component:
    staged = site.staged(query["receipt"])
    files = staged.names[0] + (f" and {len(staged.names) - 1} more" if staged.names[1:] else "")
    discard = dbc.Button("Discard", id="receipt-discard", color="secondary")
    raw = [part for name, lines in staged.raw.items() for part in _raw(name, lines)]
    as_saved = card("As saved", html.Div(raw, className="raw", tabIndex=0)) if raw else None
    settings = card("How it is read", assumptions.controls(staged), *_findings(staged))
    store = html.Div([
        dcc.Store(id="receipt", data=query["receipt"]),
        dcc.Store(id="receipt-shows", data=repr(staged.choices)),
    ])  # fmt: skip
    if staged.data is None:
        asks = isinstance(staged.problem, AmbiguityError)
        title = f"{files} leaves one question" if asks else f"{files} cannot be read like this"
        top = heading(title, "Nothing has been stored.", discard)
        return html.Div([top, _problem(staged), as_saved, settings, store])

    frame, report = staged.data.frame, staged.data.report
    top = heading(
        f"Read {extent(frame)}",
        f"From {files}. Check the reading, then keep it. Nothing is stored until then.",
        discard,
        _target(site),
        dbc.Button("Keep", id="receipt-keep"),
    )
    as_read = card("As read", tables.first_rows(frame, visible=7))
    return html.Div([
        top,
        html.Div([as_saved, as_read], className="columns halves"),
        settings,
        card("Tags", tables.tag_table(frame, report)),
        store,
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    @app.callback(
        inputs={"values": assumptions.values(Input)},
        state={"upload": State("receipt", "data"), "shown": State("receipt-shows", "data")},
        prevent_initial_call=True,
    )
    def change(values: dict[str, Any], upload: str, shown: str) -> None:
        staged = site.staged(upload)
        choices = assumptions.chosen(staged, **values)
        # The controls also report when they are drawn, which may be for the reading before.
        if shown == repr(staged.choices) and choices != staged.choices:
            start_reading(site, upload, choices)

    @app.callback(
        Input({"answer": ALL}, "n_clicks"), State("receipt", "data"), prevent_initial_call=True
    )
    def answer(clicks: list[int | None], upload: str) -> None:
        if any(clicks):
            button: Any = ctx.triggered_id
            start_reading(site, upload, answered(site.staged(upload), button["answer"]))

    @app.callback(
        Input("receipt-discard", "n_clicks"), State("receipt", "data"), prevent_initial_call=True
    )
    def discard(_: int, upload: str) -> None:
        site.drop_staged(upload)
        go(url("upload"), replace=True)

    @app.callback(
        Input("receipt-keep", "n_clicks"),
        State("receipt-target", "value"),
        State("receipt", "data"),
        prevent_initial_call=True,
    )
    def keep(_: int, target: str, upload: str) -> None:
        staged, sources = site.staged(upload), site.uploads.sources(upload)
        workspace = site.workspace

        def work(progress: Progress) -> str:
            assert staged.data
            progress(0.1, "Saving")
            if target == _NEW:
                name = PureWindowsPath(staged.names[0]).stem.strip() or "Export"
                dataset = workspace.add_dataset(name, staged.data)
            else:
                sheets = open_sheets(sources, staged.choices, part_of(progress, 0, 3))

                def extended(kept: Data) -> Data:
                    return append(kept, sheets, staged.choices, part_of(progress, 1, 3))

                workspace.extend_dataset(dataset := target, extended)
            workspace.remembered.put(staged.shape, staged.choices)
            site.drop_staged(upload)
            site.score_ahead(dataset)
            return url("upload", data=dataset)

        go(url("upload", job=site.jobs.start("Keeping the data", work).id), replace=target == _NEW)


def _raw(name: str, lines: list[str]) -> list[Component]:
    numbered = (f"{number:>2}  {line}" for number, line in enumerate(lines, 1))
    return [html.Small(name), html.Pre("\n".join(numbered))]


def _findings(staged: Staged) -> list[Component]:
    lines = staged.data.report.lines() if staged.data else []
    if staged.remembered:
        lines = ["These are the choices made for the last export with these columns.", *lines]
    if staged.data and not (staged.data.report.dropped or staged.data.report.text_cells):
        lines = [*lines, "No row or cell was dropped."]
    return [html.Ul([html.Li(line) for line in lines], className="findings")]


def _problem(staged: Staged) -> Component:
    problem = staged.problem
    if not isinstance(problem, AmbiguityError):
        return notice(str(problem), problem=True)
    answers = [
        dbc.Button(meaning.capitalize(), id={"answer": value}, size="sm")
        for value, meaning in problem.choices.items()
    ]
    return notice(f"{problem.problem} Which is it?", *answers)


def _target(site: Site) -> Component:
    options: Any = [{"label": "As a new data set", "value": _NEW}]
    options += [{"label": f"Add to {d.name}", "value": d.id} for d in site.workspace.datasets.all()]
    select = dbc.Select(options, _NEW, id="receipt-target")
    return html.Label([html.Span("Where to keep it", className="visually-hidden"), select])
