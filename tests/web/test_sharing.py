"""Access control, on every route and callback of the real server."""

import io
import re
import sqlite3
from contextlib import closing

import pytest
import requests
from playwright.sync_api import expect

from tkdash.cli import main
from tkdash.demos import catalog
from tkdash.live.runner import Runner
from tkdash.live.settings import MonitorSettings, ReplaySource, Timing
from tkdash.progress import silent
from tkdash.web.access import audience
from tkdash.web.app import create_app
from tkdash.web.sharing import Sharing
from tkdash.web.site import Site

PASSWORD = "correct horse"
PROXY = ["--proxy-header", "X-User", "--public-url", "https://plant.example"]

# Each was read, and changes nothing that is stored. A new one must be added here on purpose.
VIEWER_CALLBACKS = {
    "shell": {"show_page"},
    "monitor": {"switch", "list_events"},
    "player": {"move", "investigate", "open_subspaces", "open_quality"},
    "quality": {"zoom"},
    "trends": {"draw", "look_closer"},
    "moves": {"try_out", "find"},
    "investigate": {"choose", "brush"},
    "scatter": {"draw", "turn", "pick"},
    "backtest": {"switch", "choose", "brush", "add", "remove"},
    "overview": {"refresh"},
    "watch": {"update", "look", "investigate"},
}


@pytest.fixture
def accounts(workspace):
    workspace.accounts.put("Vera", "viewer", PASSWORD)
    workspace.accounts.put("erin", "engineer", PASSWORD)


@pytest.fixture
def app(workspace):
    return create_app(Site(workspace, Runner(workspace)), "127.0.0.1", Sharing(login=True))


def log_in(server, name, password=PASSWORD):
    session = requests.Session()
    session.post(f"{server.url}/login", {"name": name, "password": password})
    return session


def walk(app, server, session):
    """The status of every route and method, and of every callback."""
    routes, callbacks = {}, {}
    for rule in app.server.url_map.iter_rules():
        path = re.sub(r"<[^>]*>", "0", rule.rule)
        for method in sorted(rule.methods - {"OPTIONS", "HEAD"}) * (path != "/logout"):
            if (
                not path.startswith(("/_dash-component-suites", "/_dash-update"))
                or not session.cookies
            ):
                answer = session.request(method, server.url + path, allow_redirects=False)
                routes[method, rule.rule] = answer.status_code
    for output, entry in app.callback_map.items():
        if "callback" in entry:
            body = {"output": output, "inputs": [], "outputs": []}
            if not session.cookies or audience(entry["callback"]) != "viewers":
                answer = session.post(f"{server.url}/_dash-update-component", json=body)
                callbacks[output] = answer.status_code
    return routes, callbacks


@pytest.mark.parametrize("options", [["--login"], PROXY])
def test_nothing_is_open_without_a_login(app, accounts, start_server, options):
    server = start_server(options=options)
    routes, callbacks = walk(app, server, requests.Session())
    opened = {path for (_, path), status in routes.items() if status != 401}
    assert opened == {"/health", "/login"} if "--login" in options else opened == {"/health"}
    assert set(callbacks.values()) == {401}
    assert len(callbacks) > 40
    assert requests.get(f"{server.url}/health").json() == {"status": "ok", "problems": []}


def test_a_viewer_can_change_nothing(app, accounts, start_server):
    server = start_server(options=["--login"])
    routes, callbacks = walk(app, server, log_in(server, "VERA"))
    writing = {key: status for key, status in routes.items() if key[0] != "GET"}
    assert writing.pop(("POST", "/login")) == 401
    assert set(writing.values()) == set(callbacks.values()) == {403}
    assert routes["GET", "/download/model"] == 403

    allowed = {}
    for entry in app.callback_map.values():
        if audience(handler := entry.get("callback")) == "viewers":
            allowed.setdefault(handler.__module__.rpartition(".")[2], set()).add(handler.__name__)
    assert allowed == VIEWER_CALLBACKS
    assert log_in(server, "erin").post(f"{server.url}/uploads", {"name": "a", "size": 1}).ok


def test_sessions_end_with_the_password_and_guessing_is_slowed(workspace, accounts, start_server):
    server = start_server(options=["--login"])
    session, layout = log_in(server, "erin"), f"{server.url}/_dash-layout"
    assert session.get(layout).ok
    workspace.accounts.put("erin", "engineer", "another password")
    assert session.get(layout).status_code == 401
    for _ in range(5):
        log_in(server, "vera", "a guess")
    assert log_in(server, "vera").get(layout).status_code == 401

    form = {"name": "erin", "password": "another password"}
    onward = requests.post(f"{server.url}/login?next=//plant.example", form, allow_redirects=False)
    assert onward.headers["Location"] == "./plant.example"


def test_only_the_proxy_may_name_a_user(accounts, start_server):
    def upload(server, name):
        headers = {"X-User": name, "Host": "plant.example", "Origin": "https://plant.example"}
        return requests.post(f"{server.url}/uploads", {"name": "a", "size": 1}, headers=headers)

    server = start_server(options=PROXY)
    assert [upload(server, name).status_code for name in ("Erin", "someone")] == [200, 403]
    server.stop()
    server.options = [*PROXY, "--proxy-address", "127.0.0.2"]
    server.start()
    assert upload(server, "erin").status_code == 401


def test_another_address_needs_an_account_and_a_workspace_one_server(
    workspace, server, capsys, monkeypatch
):
    here = ["--workspace", str(workspace.folder)]
    assert main(["serve", "--host", "0.0.0.0", *here]) == 1
    assert "needs access control" in capsys.readouterr().err
    assert main(["serve", "--port", "0", *here]) == 1
    assert "Another tkdash" in capsys.readouterr().err
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{PASSWORD}\n"))
    assert main(["user", "add", "Erin", "--role", "engineer", *here]) == 0
    assert workspace.accounts.admits("erin", PASSWORD)
    assert PASSWORD.encode() not in (workspace.folder / "workspace.sqlite").read_bytes()


def test_a_viewer_follows_and_investigates_in_the_browser(workspace, accounts, start_server, visit):
    model, data = catalog.install(workspace, "numerical", 0, silent)
    family, source = workspace.models.get(model).details.family, ReplaySource(data)
    timing = Timing(step="20ms", stale_after="1h")
    Runner(workspace).saved.put("one", MonitorSettings("Replayed", family, source, timing))
    server = start_server(options=["--login"])

    def stored():
        with closing(sqlite3.connect(workspace.folder / "workspace.sqlite")) as database:
            return list(database.iterdump())

    before, user = stored(), visit(server)
    page = user.page
    page.get_by_label("Name").fill("vera")
    page.get_by_label("Password").fill(PASSWORD)
    user.press("Log in")
    user.press("Replayed")
    page.locator("#live-events").get_by_role("link", name="Investigate").last.click()
    user.sees("Log: new")
    user.sees("Tag against tag")
    expect(page.get_by_role("button", name="Acknowledge")).to_have_count(0)
    assert user.download("Report").stat().st_size
    user.press("Back to the charts")
    user.press("Drift and versions")
    user.sees("Version 1, in use")
    for name, text in (("Monitoring", "Events: "), ("Backtest", "Results")):
        user.press(name)
        user.sees(text)
    page.goto(f"{server.url}/feed?live=one")
    user.sees("needs the role of an engineer")
    user.press("Log out vera")
    user.sees("Password")
    assert stored() == before
