"""The receipt: how an upload was read, to check and change before it is stored."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, State, ctx, dcc, html
from dash.development.base_component import Component

from tkdash.errors import AmbiguityError
from tkdash.historian.summary import extent
from tkdash.web.components.basics import card, heading, notice
from tkdash.web.components.job_panel import job_panel
from tkdash.web.navigation import Query, go, url
from tkdash.web.pages.upload import assumptions, keeping, tables
from tkdash.web.pages.upload.importing import start_reading
from tkdash.web.site import Site
from tkdash.web.staging import Staged, answered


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
    if staged.tag_lists:
        found = max(len(each.descriptions) for each in staged.tag_lists.values())
        keep = keeping.controls(site, staged)
        top = heading(f"{files} describes {found:,} tags", "Nothing is stored yet.", discard, *keep)
        return html.Div([top, keeping.comparison(), as_saved, store])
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
        *keeping.controls(site, staged),
    )
    as_read = card("As read", tables.first_rows(frame, visible=7))
    return html.Div([
        top,
        keeping.comparison(),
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


def _raw(name: str, lines: list[str]) -> list[Component]:
    numbered = (f"{number:>2}  {line}" for number, line in enumerate(lines, 1))
    return [html.Small(name), html.Pre("\n".join(numbered))]


def _findings(staged: Staged) -> list[Component]:
    lines = [staged.data.report.account, *staged.data.report.lines()] if staged.data else []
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
