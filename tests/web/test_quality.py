"""The Quality page, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tkdash.demos import catalog, dryer
from tkdash.progress import silent


def test_from_off_specification_to_its_cause_and_the_move_back(server, user, workspace):
    model, data = catalog.install(workspace, "dryer", 0, silent)
    page = user.page
    page.goto(f"{server.url}/monitor?model={model}&data={data}")
    expect(user.status).to_contain_text("Quality at risk")
    user.press("Quality")
    feed = page.locator(".drivers tr", has_text="Feed rate")
    expect(feed).to_contain_text(re.compile(r"\+0\.2\d per t/h60 min"))

    user.drag("quality", 0.7, 0.9)
    user.sees("From 2026-02-03")
    expect(page.locator(".heading h1")).to_contain_text("outside its specification")
    user.settle()
    figure = user.figure("quality-causes")
    assert figure["layout"]["yaxis"]["ticktext"][0] == "Feed moisture"
    assert figure["data"][0]["x"][0] == pytest.approx(0.4 * 6, rel=0.4)

    user.choose("adjustable", "Drum speed")
    user.press("Find the smallest move")
    user.sees("No move of these tags")
    user.choose("adjustable", "Feed rate")
    expect(page.get_by_role("slider")).to_have_count(2)
    user.choose("adjustable", "Air flow")
    expect(page.get_by_role("slider")).to_have_count(3)
    user.choose("adjustable", "Inlet air temperature")
    expect(page.get_by_role("slider")).to_have_count(4)
    page.reload()
    user.press("Find the smallest move")
    user.sees("These follow: ")
    settled = float(page.locator("#outcome strong").first.inner_text().split()[0])
    assert dryer.SPECIFICATION[0] < settled < dryer.SPECIFICATION[1]
    user.press("As it stands")
    expect(page.locator("#outcome")).not_to_contain_text("These follow")
    page.go_back()
    user.sees("From 2026-02-02 00:00")
