"""One data set: its tags, the uploads that it is made from, and its first rows."""

from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, State, ctx, dcc, html
from dash.development.base_component import Component
from msgspec.structs import replace

from tkdash.historian.tag_lists import TagList
from tkdash.web.components.basics import card, heading, link_button, notice, search_box
from tkdash.web.navigation import refresh, url
from tkdash.web.pages.upload import calculated, tables
from tkdash.web.site import Site

_LONGEST_TEXT = 200


def layout(site: Site, dataset_id: str) -> Component:
    dataset, frame = site.workspace.datasets.get(dataset_id), site.table(dataset_id).frame
    details = dataset.details
    lines = [line for line in (details.about, *details.report.lines()) if line]
    report = replace(details.report, units=details.units, descriptions=details.descriptions)
    tools = [
        html.H2("Tags"),
        html.Small(
            "Click a description or a unit to change it, or upload a tag list.", className="grow"
        ),
        search_box("own-search"),
    ]
    tags = [html.Div(tools, className="toolbar"), tables.tag_table(frame, report, editable=True)]
    panels = [calculated.panel(details.calculated), _uploads(site, dataset_id)]
    return html.Div([
        heading(
            dataset.name,
            details.extent,
            link_button("All data sets", url("upload"), primary=False),
            link_button("Trends", url("trends", data=dataset_id), primary=False),
            link_button("Monitor", url("monitor", data=dataset_id), primary=False),
            link_button("Fit a model", url("configure", data=dataset_id)),
        ),
        notice([html.Div(line) for line in lines]) if lines else None,
        html.Section(tags, className="panel"),
        html.Div(panels, className="columns halves"),
        card("First rows", tables.first_rows(frame, visible=12)),
        dcc.Store(id="shown-dataset", data=dataset_id),
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    app.clientside_callback(
        ClientsideFunction("tags", "search"),
        Input("own-search", "value"),
        State("own-tags", "id"),
        prevent_initial_call=True,
    )

    @app.callback(
        Input("own-tags", "cellValueChanged"),
        State("shown-dataset", "data"),
        prevent_initial_call=True,
    )
    def edit(changes: list[dict[str, Any]], dataset_id: str) -> None:
        for change in changes:
            tag, text = (
                change["data"]["tag"],
                " ".join((change["value"] or "").split())[:_LONGEST_TEXT],
            )
            if change["colId"] == "written":
                site.contents.correct(dataset_id, tag, is_lab=text == tables.KINDS["lab"])
                refresh()
            else:
                typed = ({tag: text}, {}) if change["colId"] == "description" else ({}, {tag: text})
                site.workspace.describe(dataset_id, TagList(*typed))

    @app.callback(
        Input({"upload": ALL}, "submit_n_clicks"),
        State("shown-dataset", "data"),
        prevent_initial_call=True,
    )
    def take_out(clicks: list[int | None], dataset_id: str) -> None:
        if any(clicks):
            button: Any = ctx.triggered_id
            site.contents.take_out(dataset_id, button["upload"])
            refresh()


def _uploads(site: Site, dataset_id: str) -> Component:
    uploads = site.contents.of(dataset_id)
    is_alone = len(uploads) < 2
    rows = [
        html.Li([
            html.Div([
                html.Div(upload.name),
                html.Small(
                    f"{upload.details.readings:,} readings of {upload.details.tags:,} tags, added "
                    f"{upload.created.astimezone():%Y-%m-%d %H:%M}. {upload.details.report.account}"
                ),
            ]),
            dcc.ConfirmDialogProvider(
                html.Button("Take out", className="btn btn-secondary btn-sm", disabled=is_alone),
                id={"upload": upload.id},
                message=f"Take the readings of {upload.name} out of this data set?",
            ),
        ])
        for upload in uploads
    ]  # fmt: skip
    note = html.Small("To add to it, upload a file and choose this data set on its receipt.")
    return card("Made from", html.Ul(rows, className="library uploads"), note)
