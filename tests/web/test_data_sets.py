"""Uploads, descriptions, calculated tags and trends, in a real browser."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect


@pytest.fixture
def plant(simulate):
    rows = simulate(1500, tags=6).round(3).rename(columns={"t1": "<b>t1</b>, %{y}"})
    return rows.assign(Total=np.arange(1500.0)).rename_axis("Time")


def saved(table, path):
    table.to_csv(path)
    return path


def add_to(user, path, dataset):
    user.page.get_by_role("link", name="tkdash").click()
    user.drop(path)
    user.page.get_by_label("Where to keep it").select_option(label=f"Add to {dataset}")


def test_uploads_are_compared_asked_about_corrected_and_taken_out(user, plant, tmp_path):
    page = user.page
    user.upload(saved(plant[:1000], tmp_path / "week.csv"))
    add_to(user, saved(plant[900:], tmp_path / "next.csv"), "week")
    user.sees("New readings: 3,500. Already there: 700. In conflict: 0.")
    page.locator("#receipt-keep").dblclick()
    user.sees("1,500 rows of 7 tags")

    results = plant[["t0"]][3::20].shift(3, "min").rename(columns={"t0": "Ash"})
    add_to(user, saved(results, tmp_path / "ash.csv"), "week")
    user.sees("Does it belong there?")
    page.click("#receipt-keep")
    user.sees("First say that it belongs there")
    page.get_by_label("Yes, it is from the same plant").check()
    user.keep()
    ash = page.locator("#own-tags .ag-row", has_text="Ash")
    expect(ash.locator("[col-id=readings]")).to_have_text("75")
    page.get_by_label("How Ash is written").select_option("Held")
    expect(ash.locator("[col-id=readings]")).to_have_text("1,496")

    page.on("dialog", lambda dialog: dialog.accept())
    page.locator(".uploads li", has_text="next.csv").get_by_role("button").click()
    user.sees("1,000 rows of 8 tags")
    expect(page.locator(".uploads li")).to_have_count(2)


def test_from_descriptions_and_a_calculated_tag_to_trends_and_an_alarm(
    user, plant, workspace, tmp_path
):
    page = user.page
    plant.iloc[1450:, 2] += 8
    user.upload(saved(plant, tmp_path / "plant.csv"))
    page.get_by_role("link", name="tkdash").click()
    (tmp_path / "tags.csv").write_text("Tag;Description;Unit\nt0;Steam flow;t/h\nt2;Drum level;%\n")
    user.drop(tmp_path / "tags.csv")
    user.sees("describes 2 tags")
    user.keep()
    page.locator("#own-tags .ag-row", has_text="t3").locator("[col-id=description]").click()
    page.keyboard.type("Stack <i>gas</i>\n")

    page.get_by_label("Formula").fill("t0 - t7")
    user.sees("which is no tag here")
    page.get_by_label("Formula").fill("mean(t0 * t3, 1h)")
    user.sees("1,500 of 1,500 rows have a value")
    page.get_by_label("Name", exact=True).fill("Duty")
    page.click("#calculated-add")
    user.sees("Duty = mean")

    user.press("Trends")
    user.choose("trends-tags", "t3 (Stack <i>gas</i>)")
    user.drag("trends", 0.2, 0.6)
    page.get_by_text("Overlay").click()
    expect(page).to_have_url(re.compile("view=overlay&from=2026-03-03"))
    page.reload()
    user.sees("Moves most like t0")
    user.settle()
    assert [len(trace["x"]) for trace in user.figure("trends")["data"]] == pytest.approx(
        [600] * 4, abs=10
    )
    page.locator(".companions a", has_text="Duty").click()
    expect(page.locator("#trends-against")).to_contain_text("Duty")

    user.press("Model configuration")
    user.drag("trend", 0.02, 0.8)
    expect(page.get_by_label("Role of Total")).to_have_value("ignored")
    user.find_tag("stack")
    expect(page.locator("#tags .ag-row")).to_have_count(1)
    page.get_by_label("Role of all shown").select_option("ignored")
    expect(page.get_by_label("Role of t3")).to_have_value("ignored")
    user.press("Fit model")
    user.press("Monitor with this model")
    expect(user.status).to_contain_text("led by t2 (Drum level)")
    model = workspace.model(workspace.models.all()[0].id)
    assert model.tags == ["t0", "<b>t1</b>, %{y}", "t2", "t4", "t5", "Duty"]
