"""Keeping other sites out, and plant data in."""

from urllib.parse import urlsplit

from dash import Dash
from flask import Response, abort, request

from tkdash.web.sharing import Sharing


def guard(app: Dash, host: str, sharing: Sharing) -> None:
    server = app.server
    # A foreign Host is how a web page reaches a local server by DNS rebinding.
    # With accounts and no public address, any name may lead here, and the login keeps it out.
    if sharing.origin or not sharing.is_on:
        public = urlsplit(sharing.origin).hostname or host
        server.config["TRUSTED_HOSTS"] = ["localhost", "127.0.0.1", host, public]
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(app.csp_hashes())}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "frame-ancestors 'none'"
    )

    def refuse_foreign_origin() -> None:
        if request.origin not in (None, request.host_url.rstrip("/"), sharing.origin or None):
            abort(403, "tkdash answers only its own pages.")

    def restrict_browser(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        return response

    server.before_request(refuse_foreign_origin)
    server.after_request(restrict_browser)
