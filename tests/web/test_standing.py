"""A year on one model, in a real browser."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tkdash.demos import catalog, year
from tkdash.progress import silent


def test_standing_changes_are_acknowledged_shelved_accepted_and_refitted(server, user, workspace):
    model, data = catalog.install(workspace, "year", 0, silent)
    page, status = user.page, user.page.locator("#status .status")
    page.goto(f"{server.url}/monitor?model={model}&data={data}")
    expect(user.status).to_contain_text("Standing change since")
    cooler, pressure = (
        page.locator(".changes li", has_text=tag).first
        for tag in ("Cooler outlet", "Discharge pressure")
    )
    expect(cooler).to_contain_text("°C high, creeping by 0.02")

    def residual():
        user.settle()
        line = next(trace for trace in user.figure("charts")["data"] if trace["meta"] == "Q")
        return np.nanmedian(np.array(line["y"][-200:], dtype=float))

    followed = residual()
    page.get_by_label("Raw charts").click()
    assert residual() > 3 * followed

    cooler.get_by_role("button", name="Acknowledge").click()
    expect(cooler).to_contain_text("acknowledged it")
    expect(status).to_have_class("status changed")
    pressure.get_by_role("button", name="Shelve").click()
    pressure.get_by_text("For a week").click()
    expect(status).to_have_class("status acknowledged")
    pressure.get_by_role("button", name="Undo").click()
    expect(status).to_have_class("status changed")

    for change in (cooler, pressure):
        change.get_by_role("button", name="Accept").click()
        expect(change).to_contain_text("accepted it")
    page.reload()
    expect(user.status).to_contain_text("Normal operation")
    expect(page.get_by_label("Raw charts")).to_be_checked()
    assert "changed" not in set(pd.read_csv(user.download("Scores as CSV"))["verdict"][-500:])

    user.press("Drift and versions")
    user.sees("with the accepted changes in")
    user.press("Refit and compare")
    user.press("Adopt version 2")
    user.press("Back to the charts")
    expect(user.status).to_contain_text("Normal operation")


def test_stops_context_and_a_limit_are_set_from_what_the_page_proposes(user, tmp_path):
    page = user.page
    year.simulate(130, seed=0).to_csv(tmp_path / "compressor.csv")
    user.upload(tmp_path / "compressor.csv")
    user.press("Fit a model")
    user.sees("The plant seems to run only while")
    user.sees("Stopped?")
    user.press("Leave out the stops")
    user.sees("The model learns from 2,")
    user.press("Take as context")
    expect(page.locator("#proposals .notice")).to_have_count(0)
    user.find_tag("Oil temperature")
    page.get_by_label("High limit of Oil temperature").fill("53")
    user.press("Fit model")
    user.sees("Rows left out while the plant was stopped or starting up")

    user.press("Monitor with this model")
    expect(page.locator("#event-list")).to_contain_text("above its limit of 53")
    page.goto(f"{page.url.split('&row=')[0]}&row=630")
    expect(user.status).to_contain_text("Stopped at")
