"""Keeping other sites out, and plant data in."""

from dash import Dash
from flask import Response, abort, request


def guard(app: Dash, host: str) -> None:
    server = app.server
    # A foreign Host is how a web page reaches a local server by DNS rebinding.
    server.config["TRUSTED_HOSTS"] = ["localhost", "127.0.0.1", host]
    policy = (
        f"default-src 'self'; script-src 'self' {' '.join(app.csp_hashes())}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "frame-ancestors 'none'"
    )

    def refuse_foreign_origin() -> None:
        if request.origin not in (None, request.host_url.rstrip("/")):
            abort(403, "tkdash answers only its own pages.")

    def restrict_browser(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        return response

    server.before_request(refuse_foreign_origin)
    server.after_request(restrict_browser)
