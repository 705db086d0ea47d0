"""Modes and the subspace view, in a real browser."""

import re

from playwright.sync_api import expect

from tkdash.demos import grinding
from tkdash.resources import DATA
from tkdash.workspace.store import Workspace

LOW, HIGH = grinding.FEEDS


def test_sliders_move_the_rates_and_views_and_the_choice_is_saved(user, tmp_path):
    page = user.page
    page.locator(".demo", has_text="Grinding circuit").get_by_role("button").click()
    for chart in ("Mode", "Tc² Common", f"Ts² {LOW}", f"SPE {HIGH}"):
        expect(page.get_by_role("heading", name=chart, exact=True)).to_be_visible()
    user.press("Next event")
    expect(user.status).to_contain_text("since 2026-01-05 02:25")
    expect(page.locator("#play")).to_have_text("Play")
    user.press("Subspaces")
    user.sees("λ = 0.50, μ = 0.50")
    expect(page.locator(".weights-table tbody tr")).to_have_count(11)
    user.settle()
    rates, before = page.locator(".readout ul").inner_text(), user.figure("subspaces")["data"]

    # The views follow while the button is still held.
    page.locator("#lambda [role=slider]").hover()
    page.mouse.down()
    track = page.locator("#lambda").bounding_box()
    page.mouse.move(track["x"], track["y"] + track["height"] / 2, steps=5)
    user.sees("λ = 0.00, μ = 1.00")
    user.settle()
    after = user.figure("subspaces")["data"]
    page.mouse.up()
    assert page.locator(".readout ul").inner_text() != rates
    assert before[0]["z"] != after[0]["z"]
    assert before[-3]["y"] != after[-3]["y"]

    page.get_by_label("Automatic").click()
    expect(page.locator("#epsilon [role=slider]")).not_to_have_attribute("aria-valuenow", "0")
    user.settle()
    page.locator("#epsilon [role=slider]").press("End")
    user.sees("nothing in common")
    best = page.locator(".weights-table .best th").inner_text().split()[0]
    user.press("Take the best weight")
    expect(page.locator(".readout")).to_contain_text(f"μ = {best}0")
    user.press("Save as a new model")
    user.sees("false alarms on later time")
    workspace = Workspace(tmp_path / "workspace")
    assert workspace.model(workspace.models.all()[0].id).settings.distance_weight == float(best)


def test_modes_found_automatically_are_renamed_and_a_change_is_shown(user):
    page = user.page
    user.upload(DATA / "grinding_normal.csv")
    user.press("Fit a model")
    page.select_option("#mode-source", "auto")
    user.sees("Modes found: 2")
    page.get_by_label("Use").last.click()
    user.sees(re.compile(r"learns from 9\d\d of 2,000 rows"))
    page.get_by_label("Use").last.click()
    page.get_by_label("Name of Mode 1").fill("<b>Slow</b>")
    user.press("Fit model")
    user.sees("2 modes")
    expect(page.get_by_label("Name of Mode 1")).to_have_value("<b>Slow</b>")

    user.press("Monitor with this model")
    expect(user.status).to_contain_text("Mode 2")
    page.goto(f"{page.url.split('&row=')[0]}&row=610")
    expect(user.status).to_contain_text("Changing mode")
    user.sees("between known modes, near “Mode 2”")
    expect(page.locator("#charts .ytick", has_text="<b>Slow</b>")).to_be_visible()


def test_modes_from_marked_periods_and_from_one_file_each(user, tmp_path):
    page = user.page
    for mode in (LOW, HIGH):
        frame = grinding.simulate([(mode, 200)], seed=1).drop(columns=grinding.MODE)
        frame.to_csv(tmp_path / f"{mode}.csv")
        page.get_by_role("link", name="tkdash").click()
        user.upload(tmp_path / f"{mode}.csv")
        user.sees("200 rows of 10 tags, from")
        expect(page.locator("#own-tags")).to_be_visible()
    user.press("Fit a model")
    page.select_option("#mode-source", "datasets")
    user.choose("mode-datasets", LOW)
    user.press("Combine")
    expect(page.get_by_label(f"Name of {LOW}")).to_be_visible()

    page.select_option("#mode-source", "periods")
    user.drag("trend", 0.02, 0.45)
    user.sees("Modes found: 1")
    user.drag("trend", 0.55, 0.98)
    user.sees("Modes found: 2")
    user.press("Fit model")
    user.sees("SM-KPCA of 10 tags")
