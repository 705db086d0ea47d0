"""Setting up and following a live monitor, in a real browser."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tkdash.demos import catalog
from tkdash.live.readings import now
from tkdash.live.runner import Runner
from tkdash.live.settings import MonitorSettings, ReplaySource, Timing
from tkdash.progress import silent


@pytest.fixture
def demo_plant(workspace, free_port):
    options = ["--port", str(free_port), "--workspace", workspace.folder]
    command = [sys.executable, "-m", "tkdash", "demo-plant", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.url = re.search(r"opc.tcp://[\d.]+:\d+", process.stdout.readline().decode())[0]
        yield process
        process.kill()


def test_from_the_demo_plant_to_moving_charts_and_a_notice_of_its_silence(
    user, server, workspace, demo_plant, receiver, until
):
    page, answers = user.page, []
    page.on("requestfinished", lambda sent: answers.append(sent))
    user.press("Live")
    user.press("Notifications")
    page.get_by_label("Address", exact=True).fill(receiver.url)
    user.press("Send a test")
    user.sees("The test was sent by webhook")
    user.press("Save")
    user.sees("Notices go out by webhook")

    user.press("All monitors")
    user.press("Connect the demo plant")
    page.get_by_label("Server", exact=True).fill(demo_plant.url)
    user.press("Try it")
    user.sees("refused this user and password")
    page.get_by_label("Password").fill(password := catalog.PLANT_LOGIN[1])
    page.get_by_text("Timing").click()
    page.get_by_label("Stale after").fill("4s")
    user.press("Try it")
    user.sees("Connected. The source has 10 tags")
    user.press("Start monitoring")
    status = page.locator("#live-status")
    expect(status).to_contain_text("Normal operation in mode “Low feed”")
    page.wait_for_selector("#live-charts path.js-line", state="attached")
    drawn = user.figure("live-charts")["layout"]["xaxis"]["range"]
    until(lambda: user.figure("live-charts")["layout"]["xaxis"]["range"] != drawn)

    user.press("Settings")
    expect(page.get_by_label("Password")).to_have_attribute("placeholder", re.compile("Stored"))
    page.get_by_label("Password").fill("mistyped")
    user.press("Save")
    user.sees("refused this user and password")
    user.press("Live")
    expect(page.locator("#monitors")).to_contain_text("Low feed")
    demo_plant.kill()
    expect(page.locator("#monitors")).to_contain_text("Stale")
    expect(page.locator("h1")).to_have_text("Demo plant (simulated): stale")
    until(lambda: [post for post in receiver.posts if "Stale: no readings" in post["text"]])

    texts = [sent.response().text() for sent in list(answers) if "_dash-update" in sent.url]
    texts += [(workspace.folder / "tkdash.log").read_text("utf-8")]
    assert not [text for text in texts if password in text or "s3cret" in text]


def test_an_event_is_open_until_acknowledged_and_a_monitor_can_be_deleted(
    workspace, start_server, visit
):
    model, data = catalog.install(workspace, "grinding", 1, silent)
    family, source = workspace.models.get(model).details.family, ReplaySource(data, now() - 310_000)
    Runner(workspace).saved.put(
        "one", MonitorSettings("<b>Mill</b>", family, source, Timing(step="1s"))
    )
    user = visit(start_server())
    page, open_events = user.page, user.page.locator("#monitors .ag-row [col-id=open]")
    user.press("Live")
    expect(page.locator("h1")).to_have_text(re.compile("<b>Mill</b>: (process fault|far from)"))
    expect(open_events).to_have_text("1")
    user.press("<b>Mill</b>")
    user.drag("live-charts", 0.2, 0.4)
    expect(page).to_have_url(re.compile("during="))
    user.press("Follow")
    expect(page).not_to_have_url(re.compile("during="))
    page.locator("#live-events").get_by_role("link", name="Investigate").click()
    user.settle()
    expect(page).to_have_url(re.compile("/investigate"))
    page.go_back()
    page.click("#live-investigate")
    expect(page.locator("h1")).to_contain_text(re.compile("since .*led by FIT2001 Mill water"))
    user.press("Acknowledge")
    user.sees("Log: acknowledged")
    user.press("Live")
    expect(open_events).to_have_text("0")

    user.press("<b>Mill</b>")
    user.press("Settings")
    user.press("Pause")
    expect(page.locator("#live-status")).to_contain_text("Paused")
    user.press("Settings")
    page.on("dialog", lambda dialog: dialog.accept())
    user.press("Delete")
    user.sees("Nothing is live yet")
    assert not list((workspace.folder / "live").iterdir())


def test_a_page_without_its_server_says_so(workspace, start_server, browser):
    model, data = catalog.install(workspace, "grinding", 5, silent)
    family = workspace.models.get(model).details.family
    Runner(workspace).saved.put(
        "one", MonitorSettings("Mill", family, ReplaySource(data), Timing(step="1s"))
    )
    server, page = start_server(), browser.new_page()
    page.goto(f"{server.url}/live")
    expect(page.locator("#monitors")).to_contain_text("Low feed")
    server.stop()
    expect(page.get_by_text("No answer from tkdash")).to_be_visible()
    server.start()
    expect(page.get_by_text("No answer from tkdash")).to_be_hidden()
    page.close()
