"""Keeping an upload: as a data set of its own, or in one that it is first compared with."""

from pathlib import PureWindowsPath
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, html
from dash.development.base_component import Component

from tkdash.errors import InputError
from tkdash.historian.exports import Overlap
from tkdash.modeling.tags import listing, loosely
from tkdash.progress import Progress
from tkdash.web.components.basics import notice
from tkdash.web.navigation import go, url
from tkdash.web.site import Site
from tkdash.web.staging import Staged

_NEW = "new"


def controls(site: Site, staged: Staged) -> list[Component]:
    datasets = site.workspace.datasets.all()
    options: Any = [] if staged.tag_lists else [{"label": "As a new data set", "value": _NEW}]
    options += [
        {"label": f"Add to {each.name}", "value": each.id}
        for each in datasets
        if each.id in staged.tag_lists or not staged.tag_lists
    ]
    select = dbc.Select(options, options[0]["value"], id="receipt-target")
    where = html.Label([html.Span("Where to keep it", className="visually-hidden"), select])
    return [where, dbc.Button("Keep", id="receipt-keep")]


def comparison() -> Component:
    sure = dbc.Checkbox(label="Yes, it is from the same plant", id="receipt-sure", value=False)
    question = notice("It shares no tag with that data set. Does it belong there?", sure)
    return html.Div(
        [html.Div(id="overlap"), html.Div(question, id="receipt-question", hidden=True)]
    )


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Output("overlap", "children"),
        Output("receipt-question", "hidden"),
        Output("receipt-sure", "value"),
        Input("receipt-target", "value"),
        State("receipt", "data"),
        prevent_initial_call=True,
    )
    def compare(target: str, upload: str) -> tuple[Component | None, bool, bool]:
        if target == _NEW or (export := site.staged(upload).export) is None:
            return None, True, False
        try:
            found = site.contents.compare(target, export)
        except InputError as error:
            return notice(str(error), problem=True), True, False
        return notice(" ".join(_findings(found))), bool(found.shared_tags), False

    @app.callback(
        Input("receipt-keep", "n_clicks"),
        State("receipt-target", "value"),
        State("receipt-sure", "value"),
        State("receipt", "data"),
        prevent_initial_call=True,
    )
    def keep(_: int, target: str, is_sure: bool, upload: str) -> None:
        staged, workspace = site.staged(upload), site.workspace
        kept = None if target == _NEW or is_sure else workspace.datasets.get(target).details.tags
        if (
            kept
            and staged.export
            and not {*map(loosely, staged.export.tags)} & {*map(loosely, kept)}
        ):
            raise InputError(
                "It shares no tag with that data set. First say that it belongs there."
            )

        def work(progress: Progress) -> str:
            progress(0.1, "Saving")
            dataset, files = target, ", ".join(staged.names)
            with staged.keeping:
                if not staged.kept_as:
                    if staged.export is None or staged.data is None:
                        workspace.describe(target, staged.tag_lists[target])
                    elif target == _NEW:
                        name = PureWindowsPath(staged.names[0]).stem.strip() or "Export"
                        dataset = site.contents.start(
                            name, files, staged.export, staged.data, staged.choices
                        )
                    else:
                        site.contents.add(target, files, staged.export, staged.choices)
                    staged.kept_as = dataset
            workspace.remembered.put(staged.shape, staged.choices)
            site.drop_staged(upload)
            site.score_ahead(staged.kept_as)
            return url("upload", data=staged.kept_as)

        go(url("upload", job=site.jobs.start("Keeping the data", work).id), replace=target == _NEW)


def _findings(found: Overlap) -> list[str]:
    if not (found.new or found.conflicting):
        return ["That data set has all of these readings already."]
    lines = [
        f"New readings: {found.new:,}. Already there: {found.same:,}.",
        f"In conflict: {found.conflicting:,}.",
    ]
    if found.conflicting:
        lines.append(
            "Where they differ, the export that reaches further in time stands. Both are kept."
        )
    if found.new_tags:
        lines.append(f"New tags: {listing(found.new_tags)}.")
    if not (found.shares_time or found.shared_tags):
        lines.append("It is from another time than that data set.")
    return lines
