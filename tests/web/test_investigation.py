"""From an alarm to its cause, in a real browser."""

import re

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from tkdash.demos import catalog, numerical
from tkdash.historian.report import Data, Report
from tkdash.modeling.recipe import Recipe
from tkdash.progress import silent

MARKUP = "=1+1 </script><img src=x onerror=alert(1)> <b>{{7*7}}</b>"


@pytest.fixture
def open_fault(server, visit, workspace):
    def open_fault(demo="tep", run=3):
        model, data = catalog.install(workspace, demo, run, silent)
        user = visit(server)
        user.page.goto(f"{server.url}/monitor?model={model}&data={data}")
        user.sees("Events: ")
        return user

    return open_fault


def test_from_alarm_to_trend_to_note_and_after_a_restart_to_the_report(open_fault, server, browser):
    user = open_fault()
    page = user.page
    page.locator("#event-list").get_by_text("2026-01-12 08:00").click()
    expect(page).to_have_url(re.compile(r"row=3\d\d&span=\d{3}$"))
    user.press("Investigate")
    user.sees("Process fault from 2026-01-12 08:00 to 16:")
    expect(page.locator(".contribution").first).to_contain_text(re.compile(r"XMV 10.*% high"))

    bar = page.locator(".contribution").nth(5)
    tag = bar.locator("span").inner_text()
    bar.click()
    expect(page).to_have_url(re.compile("tag="))
    user.settle()
    trend = next(t for t in user.figure("evidence")["data"] if t.get("name") == "reading")
    recorded = catalog.DEMOS["tep"].runs[3].load().frame[tag]
    assert trend["y"] == recorded[pd.to_datetime(trend["x"])].tolist()

    page.fill("#note-text", "Cooling water was warm")
    user.press("Acknowledge")
    user.sees("Log: acknowledged")
    address = page.url
    page.goto("about:blank")
    server.stop()
    server.start()
    page.goto(address)
    user.press("Back to the charts")
    expect(page.locator("#event-list")).to_contain_text("Acknowledged")
    page.locator("#event-list").get_by_role("link", name="Investigate").last.click()
    user.sees("Cooling water was warm")

    offline = browser.new_context(offline=True).new_page()
    offline.goto(user.download("Report").as_uri())
    expect(offline.locator("h1")).to_contain_text("led by XMV 10")
    expect(offline.locator("body")).to_contain_text("Cooling water was warm")
    expect(offline.locator("#evidence .heatmaplayer image")).to_be_visible()
    assert offline.pdf().startswith(b"%PDF")
    offline.context.close()


def test_a_point_a_brush_and_a_lasso_each_lead_on(open_fault):
    user = open_fault()
    page = user.page
    user.settle()
    box = page.locator("#charts .nsewdrag").nth(4).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20)
    page.wait_for_selector("#charts .hovertext")
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#statistic")).to_have_value("Qr")
    expect(page.locator("h1")).to_contain_text(re.compile("from 2026-01-12 23:.*led by XMV 10"))

    user.drag("evidence", 0.02, 0.98)
    expect(page.locator("h1")).to_contain_text("from 2026-01-12 22:")
    page.locator("#scores-plot .nsewdrag").scroll_into_view_if_needed()
    user.settle()
    box = page.locator("#scores-plot .nsewdrag").bounding_box()
    corners = [(0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99), (0.01, 0.1)]
    for number, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=3)
        if not number:
            page.mouse.down()
    page.mouse.up()
    page.wait_for_function("() => document.querySelector('#evidence .js-plotly-plot').data[0].x[0]")
    picked = user.figure("tags-plot")["data"][1]["selectedpoints"]
    assert len(picked) == len(user.figure("evidence")["data"][0]["x"]) > 30


def test_two_tabs_lose_nothing_and_text_stays_text(open_fault, browser):
    one, other = open_fault(), open_fault()
    for user, comment in ((one, MARKUP), (other, "Seen on the night shift")):
        user.press("Investigate")
        user.page.fill("#note-text", comment)
    one.page.fill("#note-name", "{=1+1}")
    one.press("Real")
    one.sees("Log: real")
    other.press("Save")
    for text in (MARKUP, "Seen on the night shift", "Log: real, “{=1+1}”"):
        other.sees(text)

    report = browser.new_page()
    report.goto(other.download("Report").as_uri())
    expect(report.get_by_text(MARKUP)).to_be_visible()
    report.close()

    other.page.fill("#note-name", MARKUP)
    other.press("Save")
    other.sees(f"“{MARKUP}”")
    other.press("Back to the charts")
    cells = openpyxl.load_workbook(other.download("Events as Excel")).active[2]
    assert MARKUP in [cell.value for cell in cells]
    assert {cell.data_type for cell in cells} <= {"s", "n"}
    assert pd.read_csv(other.download("Events as CSV"))["Name"][0] == f"'{MARKUP}"
    assert len(pd.read_excel(other.download("Scores as Excel"), engine="openpyxl")) == 960


def test_a_named_event_is_known_in_other_data(open_fault):
    user = open_fault("mill", 0)
    user.press("Investigate")
    user.page.fill("#note-name", "Cooling valve")
    user.press("Real")
    user.sees("Log: real")
    user.press("Back to the charts")
    user = open_fault("mill", 2)
    user.press("Investigate")
    user.sees("Like none of the named events")
    user.sees("Likely an instrument fault: F5 bending alone explains it")


def test_a_false_alarm_is_learned_only_by_adopting_a_refit(server, user, workspace):
    def add(name, frame):
        return workspace.add_dataset(name, Data(frame, Report()))

    training = add("training", numerical.simulate(500, 0))
    model = workspace.fit_model("Plant", training, Recipe(quality=["y"]))
    later = numerical.simulate(500, 1)
    later.loc[200:, "x4"] += 0.5
    page = user.page
    page.goto(f"{server.url}/monitor?model={model}&data={add('later', later)}")
    user.press("Investigate")
    user.press("False alarm")
    user.sees("Log: false alarm")
    user.press("Back to the charts")
    user.press("Drift and versions")
    user.press("Refit and compare")
    user.sees("Version 2 gives 0 alarm events here, against 1")
    assert [item.id for item in workspace.models.all()] == [model]

    user.press("Adopt version 2")
    user.sees("Version 2, in use")
    exported = user.download("Export")
    user.press("Back to the charts")
    expect(page.locator("#event-list")).to_contain_text(re.compile("No event.*False alarm"))
    user.press("Drift and versions")
    page.get_by_role("link", name="Compare").click()
    user.press("Restore version 1")
    user.sees("Version 1, in use")

    page.get_by_role("link", name="tkdash").click()
    user.drop(exported)
    user.sees("Plant_v2: T-KPLS of 5 tags on 6")


def test_an_event_led_by_a_tag_outside_the_model_opens_whole(server, user, workspace, simulate):
    frame = simulate(900).assign(vent=0.0)
    frame.iloc[800:830, -1] = 1
    data = workspace.add_dataset("vent", Data(frame, Report()))
    model = workspace.fit_model("", data, Recipe(normal=[("2026-03-01", "2026-03-05")]))
    user.page.goto(f"{server.url}/monitor?model={model}&data={data}")
    user.page.click("#investigate")
    user.sees("led by vent")
    user.sees("Tag against tag")
