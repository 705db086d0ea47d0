"""From a file to an alarm, in a real browser."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tkdash.demos.tennessee_eastman import QUALITY


def test_petrobras_from_upload_to_the_fault(user, petrobras_csv):
    page = user.page
    user.upload(petrobras_csv)
    user.sees("3,169 rows of 108 tags")
    user.sees("Text cells read as missing: 498")
    expect(page.locator("#own-tags img.sparkline").first).to_be_visible()

    user.press("Fit a model")
    user.give_role("tag100", "quality")
    user.drag("trend", 0.05, 0.7)
    first, last = page.locator(".period").get_by_label("from"), page.get_by_label("to", exact=True)
    expect(first).to_have_value(re.compile("2017-12-24"))
    first.fill("2017-12-24 12:00")
    last.fill("2018-01-01 00:00")
    last.press("Enter")
    user.sees("The model learns from 2,161 of 3,169 rows")
    user.press("Fit model")
    user.sees("tag100: Q² = 0.9")
    user.sees("a duplicate of tag63")

    user.press("Monitor with this model")
    user.drag("charts", 0.73, 0.825)
    expect(user.status).to_contain_text("tag94 is no longer constant")
    page.goto(f"{page.url}&row=2690")
    expect(user.status).to_contain_text("since 2018-01-02 06:")

    download = user.download("Scores as CSV")
    scores = pd.read_csv(download, index_col="time", parse_dates=True)
    assert len(scores) == 3169
    fault = scores["2018-01-02 06:00":"2018-01-02 09:00"]
    assert "normal" not in set(fault["verdict"])
    assert fault["alarm"]["2018-01-02 06:30":].all()


def test_tennessee_eastman_fault_1_on_a_second_upload(user, tep, tmp_path):
    page = user.page
    tep(None).to_excel(tmp_path / "training.xlsx")
    tep(1).to_csv(tmp_path / "fault 1.csv")
    user.upload(tmp_path / "training.xlsx")
    user.press("Fit a model")
    user.give_role(QUALITY, "quality")
    user.press("Fit model")
    user.sees("poorly")

    page.get_by_role("link", name="tkdash").click()
    user.upload(tmp_path / "fault 1.csv")
    user.sees("960 rows")
    page.get_by_role("link", name="Monitor", exact=True).click()
    for chart in ("Ty²", "To²", "Tr²", "Qr"):
        expect(page.get_by_role("heading", name=chart)).to_be_visible()
    answers = []
    page.on("response", lambda answer: answers.append(answer))
    user.press("Play")
    expect(user.status).to_contain_text("Normal operation")
    expect(user.status).to_contain_text("Quality at risk since 2026-01-12 08:")

    # The points that arrived piece by piece are the scores, each once.
    user.press("Pause")
    expect(page.locator("#play")).to_have_text("Play")
    user.settle()
    download = user.download("Scores as CSV")
    scores = pd.read_csv(download, index_col="time", parse_dates=True)
    drawn = next(t for t in user.figure("charts")["data"] if t["name"].startswith("Qr"))
    assert len(drawn["x"]) > 160
    bodies = [answer.text() for answer in answers if "_dash-update" in answer.url]
    assert sum("hoversubplots" in body for body in bodies) <= 3 < len(bodies)
    expected = scores["Qr"][pd.Timestamp(drawn["x"][0]) : pd.Timestamp(drawn["x"][-1])]
    np.testing.assert_allclose(drawn["y"], expected)


def test_one_click_reaches_moving_charts_that_seek_zoom_and_reopen(user):
    page = user.page
    page.locator(".demo", has_text="Numerical example").get_by_role("button").click()
    expect(page.locator("#play")).to_have_text("Pause")
    expect(page.locator("#status")).not_to_have_text(page.locator("#status").inner_text())
    page.select_option("#speed", "500")
    expect(page.locator("#status")).to_contain_text("row 399")
    expect(page.locator("#play")).to_have_text("Play")

    page.get_by_role("slider").press("Home")
    expect(page.locator("#status")).to_contain_text("of 1 rows")
    user.press("Next event")
    expect(user.status).to_contain_text(re.compile(r"since row 20\d, led by x"))
    page.get_by_label("Log scale").click()
    expect(page).to_have_url(re.compile("scale=linear"))
    status = user.status.inner_text()
    page.reload()
    expect(user.status).to_have_text(status)
    user.settle()
    assert user.figure("charts")["layout"]["yaxis2"]["type"] == "linear"
    assert page.locator(".modebar-btn").count() == 0
    assert not page.evaluate("document.querySelector('.js-plotly-plot')._context.showSendToCloud")
