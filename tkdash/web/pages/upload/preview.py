"""One data set: how it was read, its tags, and its first rows."""

from dash import html
from dash.development.base_component import Component

from tkdash.web.components.basics import card, heading, link_button, notice
from tkdash.web.navigation import url
from tkdash.web.pages.upload import tables
from tkdash.web.site import Site


def layout(site: Site, dataset_id: str) -> Component:
    dataset, frame = site.workspace.datasets.get(dataset_id), site.workspace.frame(dataset_id)
    details = dataset.details
    lines = [line for line in (details.about, *details.report.lines()) if line]
    return html.Div([
        heading(
            dataset.name,
            details.extent,
            link_button("All data sets", url("upload"), primary=False),
            link_button("Monitor", url("monitor", data=dataset_id), primary=False),
            link_button("Fit a model", url("configure", data=dataset_id)),
        ),
        notice([html.Div(line) for line in lines]) if lines else None,
        card("Tags", tables.tag_table(frame, details.report)),
        card("First rows", tables.first_rows(frame, visible=12)),
    ])  # fmt: skip
