"""Upload: bring in an export or a demo, and look at the data sets kept so far."""

from dash import Dash
from dash.development.base_component import Component

from tkdash.web.navigation import Query
from tkdash.web.pages.upload import calculated, demos, importing, keeping, preview, receipt, start
from tkdash.web.site import Site


def layout(site: Site, query: Query) -> Component:
    if "receipt" in query:
        return receipt.layout(site, query)
    if "data" in query:
        return preview.layout(site, query["data"])
    return start.layout(site, query)


def register(app: Dash, site: Site) -> None:
    for part in (importing, receipt, keeping, preview, calculated, demos):
        part.register(app, site)
