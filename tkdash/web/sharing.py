"""Access control. Whatever is not marked otherwise is for engineers alone."""

from typing import Any
from urllib.parse import urlsplit

from dash import Dash
from flask import abort, g, redirect, request
from flask.typing import ResponseReturnValue
from msgspec import Struct

from tkdash.errors import InputError
from tkdash.web.access import Visitor, audience
from tkdash.web.login import add_login, logged_in
from tkdash.web.navigation import url
from tkdash.workspace.accounts import user_name
from tkdash.workspace.store import Workspace

# Their GET routes give the empty frame of the app, its scripts and its styles.
_FRAME = (None, "bootstrap", "_dash_assets")


class Sharing(Struct, frozen=True):
    login: bool = False
    proxy_header: str = ""
    proxy_address: str = "127.0.0.1"
    public_url: str = ""

    @property
    def is_on(self) -> bool:
        return self.login or bool(self.proxy_header)

    @property
    def origin(self) -> str:
        return self.public_url.rstrip("/").lower()

    def __post_init__(self) -> None:
        parts = urlsplit(self.origin)
        if self.origin and (
            parts.scheme not in ("http", "https") or parts.path or not parts.netloc
        ):
            raise InputError("Write --public-url as in https://tkdash.example.com, without a path.")
        if self.proxy_header and not self.origin:
            raise InputError("Behind a proxy, give its address with --public-url.")
        if self.origin and not self.is_on:
            raise InputError("A public address needs --login or --proxy-header.")


def control_access(app: Dash, workspace: Workspace, sharing: Sharing) -> None:
    server = app.server
    if not sharing.proxy_header:
        add_login(server, workspace, over_tls=sharing.origin.startswith("https"))

    def vouched_for() -> Visitor | None:
        name = user_name(request.headers.get(sharing.proxy_header, ""))
        if not name or request.remote_addr != sharing.proxy_address:
            return None
        account = workspace.accounts.get(name)
        return Visitor(name, account is not None and account.role == "engineer", "proxy")

    def handler() -> Any:
        if request.endpoint != "/_dash-update-component":
            return server.view_functions.get(request.endpoint or "")
        body = request.get_json(silent=True)
        output = body.get("output") if isinstance(body, dict) else None
        return app.callback_map.get(str(output), {}).get("callback")

    def check() -> ResponseReturnValue | None:
        if audience(server.view_functions.get(request.endpoint or "")) == "anyone":
            return None
        g.visitor = visitor = vouched_for() if sharing.proxy_header else logged_in()
        if visitor is None:
            is_page = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
            if is_page and not sharing.proxy_header:
                return redirect(url("login", next=request.full_path))
            abort(401, "Log in first.")
        is_frame = request.method in ("GET", "HEAD") and request.blueprint in _FRAME
        if not (visitor.is_engineer or is_frame or audience(handler()) == "viewers"):
            abort(403, "This needs the role of an engineer.")
        return None

    # Ahead of Dash's own hooks, so that nothing at all runs for a stranger.
    server.before_request_funcs.setdefault(None, []).insert(0, check)
