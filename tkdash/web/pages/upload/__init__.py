"""Upload: bring in an export or a demo, and look at the data sets kept so far."""

from dash import Dash
from dash.development.base_component import Component

from tkdash.web.pages.upload import demos, importing, preview, start
from tkdash.web.site import Query, Site


def layout(site: Site, query: Query) -> Component:
    if "data" in query:
        return preview.layout(site, query["data"])
    return start.layout(site, query)


def register(app: Dash, site: Site) -> None:
    importing.register(app, site)
    demos.register(app, site)
