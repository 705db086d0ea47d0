"""The app factory."""

import logging

from dash import Dash, set_props
from flask import Blueprint

from tkdash.errors import InputError
from tkdash.resources import ASSETS
from tkdash.web import downloads, health, shell, uploads
from tkdash.web.components import changes, job_panel, library
from tkdash.web.guards import guard
from tkdash.web.sharing import Sharing, control_access
from tkdash.web.site import Site


def create_app(site: Site, host: str, sharing: Sharing) -> Dash:
    app = Dash(
        __name__,
        title="tkdash",
        update_title="",
        assets_folder=str(ASSETS),
        external_stylesheets=[
            "/bootstrap/bootstrap.min.css",
            "/bootstrap/font/bootstrap-icons.min.css",
        ],
        suppress_callback_exceptions=True,
        enable_mcp=False,
        on_error=_show_error,
    )
    app.index_string = app.index_string.replace("<html>", '<html lang="en">').replace(
        "{%favicon%}", '<link rel="icon" href="/assets/icon.svg">'
    )
    for blueprint in (
        _bootstrap(),
        uploads.routes(site.uploads),
        downloads.routes(site),
        health.routes(site),
    ):
        app.server.register_blueprint(blueprint)
    app.layout = shell.layout()
    for part in (shell, job_panel, library, changes, *shell.PAGES.values()):
        part.register(app, site)
    guard(app, host, sharing)
    if sharing.is_on:
        control_access(app, site.workspace, sharing)
    return app


def _bootstrap() -> Blueprint:
    """Bootstrap's styles and icons, from the Bootstrap-Flask wheel instead of a CDN."""
    return Blueprint("bootstrap", "flask_bootstrap", "static/bootstrap5/css", "/bootstrap")


def _show_error(error: Exception) -> None:
    message = str(error)
    if not isinstance(error, InputError):
        logging.getLogger(__name__).error("A callback failed", exc_info=error)
        message = "tkdash hit a fault of its own. The terminal that runs it has the details."
    set_props("problem", {"children": message, "is_open": True})
