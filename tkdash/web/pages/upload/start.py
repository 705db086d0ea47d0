"""The first screen."""

from dash import html
from dash.development.base_component import Component

from tkdash.web.components.basics import card, heading
from tkdash.web.components.job_panel import job_panel
from tkdash.web.components.library import item_list
from tkdash.web.navigation import Query, url
from tkdash.web.pages.upload import demos, importing
from tkdash.web.site import Site


def layout(site: Site, query: Query) -> Component:
    datasets = site.workspace.datasets.all()
    kept = item_list(
        "datasets", datasets, lambda item: url("upload", data=item.id), lambda i: i.details.extent
    )
    nothing = html.P("None yet. What you upload stays on this computer.", className="muted")
    return html.Div([
        heading(
            "Start with a historian export",
            "Upload it, mark a period of normal operation, and watch the control charts. "
            "Or try a demo first.",
        ),
        job_panel(site.jobs.get(query["job"])) if "job" in query else None,
        html.Div(
            [
                html.Div([importing.drop_zone(), card("Data sets", kept if datasets else nothing)]),
                card("Demos", *demos.cards()),
            ],
            className="columns wide-first",
        ),
    ])  # fmt: skip
