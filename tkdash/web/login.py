"""Accounts: the login page, and the session that it starts."""

import hashlib
import logging
import secrets
import threading
import time
from dataclasses import dataclass
from datetime import timedelta

from flask import Blueprint, Flask, redirect, render_template, request, session
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user

from tkdash.web.access import Visitor, for_anyone, for_viewers
from tkdash.workspace.accounts import Account, user_name
from tkdash.workspace.records import Records
from tkdash.workspace.store import Workspace

_log = logging.getLogger(__name__)

_FREE_TRIES, _LOCKED_SECONDS = 5, 60
_MOST_FORM_BYTES = 4096


@dataclass
class _User(UserMixin):  # type: ignore[misc]
    name: str
    account: Account

    def get_id(self) -> str:
        """Tied to the password, so that a new one ends the old sessions."""
        return f"{hashlib.sha256(self.account.password_hash.encode()).hexdigest()} {self.name}"


def logged_in() -> Visitor | None:
    if not current_user.is_authenticated:
        return None
    return Visitor(current_user.name, current_user.account.role == "engineer", "login")


def add_login(server: Flask, workspace: Workspace, *, over_tls: bool) -> None:
    keys, accounts = Records(workspace.database, "session key", str), workspace.accounts
    if keys.get("") is None:
        keys.put("", secrets.token_hex())
    server.config.update(
        SECRET_KEY=keys.get(""),
        SESSION_COOKIE_NAME="tkdash",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=over_tls,
        SESSION_REFRESH_EACH_REQUEST=False,  # or an answer under way could undo a logout
        PERMANENT_SESSION_LIFETIME=timedelta(days=30),
    )
    blueprint, checking = Blueprint("login", __name__), threading.Lock()
    failures: list[tuple[float, str]] = []

    def load_user(identity: str) -> _User | None:
        name = identity.partition(" ")[2]
        user = _User(name, account) if (account := accounts.get(name)) else None
        return user if user and user.get_id() == identity else None

    def refusal(name: str, password: str) -> str:
        with checking:
            failures[:] = [each for each in failures if time.time() - each[0] < _LOCKED_SECONDS]
            if sum(tried == name for _, tried in failures) >= _FREE_TRIES:
                return "Too many tries. Wait a minute."
            if accounts.admits(name, password):
                return ""
            failures.append((time.time(), name))
        _log.warning("A login from %s was refused", request.remote_addr)
        return "That name and password do not match."

    @blueprint.route("/login", methods=["GET", "POST"])
    @for_anyone
    def log_in() -> ResponseReturnValue:
        request.max_content_length = _MOST_FORM_BYTES
        if request.method != "POST":
            return render_template("login.html")
        name = user_name(request.form.get("name", ""))
        problem = refusal(name, request.form.get("password", ""))
        if problem or not (account := accounts.get(name)):
            return render_template("login.html", problem=problem), 401
        session.permanent = True
        login_user(_User(name, account))
        _log.info("%s logged in", name)
        # The dot keeps whatever follows a path on this server.
        return redirect(f"./{request.args.get('next', '').lstrip('/')}".replace("\\", ""))

    @blueprint.post("/logout")
    @for_viewers
    def log_out() -> ResponseReturnValue:
        logout_user()
        return redirect("/login")

    LoginManager(server).user_loader(load_user)
    server.register_blueprint(blueprint)
