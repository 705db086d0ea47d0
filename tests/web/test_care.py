"""Bad input, long work, restarts and users' text, in a real browser."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tkdash.historian.report import Data, Report
from tkdash.modeling.recipe import Recipe
from tkdash.workspace.store import Workspace


def test_too_few_rows_and_impossible_settings_are_named(user, tmp_path):
    (tmp_path / "short.csv").write_text("a,b\n1,2\n3,5\n")
    user.upload(tmp_path / "short.csv")
    user.press("Fit a model")
    user.press("Fit model")
    user.sees("at least 30 rows")
    user.page.get_by_text("Expert settings").click()
    user.page.get_by_label("Components A", exact=True).fill("many")
    user.press("Fit model")
    user.sees("Components A must be a whole number")


def test_a_fit_survives_a_reload_and_can_be_cancelled(user, tmp_path):
    workspace = Workspace(tmp_path / "workspace")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1_000_000, 12))).add_prefix("t")
    workspace.add_dataset("long", Data(frame, Report()))
    user.press("Model configuration")
    user.page.get_by_label("Name").fill("Kept over a reload")
    user.press("Fit model")
    user.sees("Fitting the model")
    user.page.reload()
    user.sees("Fitting the model")
    user.page.click("#job-cancel")
    user.sees("Cancelled")
    expect(user.page.get_by_label("Name")).to_have_value("Kept over a reload")
    assert not workspace.models.all()


def test_names_stay_text_and_outlive_a_restart(user, server, normal, tmp_path):
    page, tag = user.page, "<a href='/x'>y</a> %{x}"
    normal.rename(columns={"y": tag, "x1": "FIC101.PV"}).to_csv(tmp_path / "run.csv", index=False)
    user.upload(tmp_path / "run.csv")
    first_cell = page.locator("#first-rows [row-index='0'] [col-id='c0']")
    expect(first_cell).to_contain_text(f"{normal['x1'][0]:.9f}"[:6])
    user.press("Fit a model")
    user.give_role(tag, "quality")
    user.press("Fit model")
    user.sees(f"{tag}: Q²")
    expect(page.locator("#trend .annotation-text").first).to_have_text(tag)
    assert page.locator("svg a").count() == 0

    page.get_by_title("Rename T-KPLS on run").click()
    page.get_by_label("New name").fill("<b>Mine</b>")
    page.get_by_label("New name").press("Enter")
    expect(page.get_by_role("link", name="<b>Mine</b>")).to_be_visible()
    user.settle()
    server.stop()
    server.start()
    page.goto(server.url + "/configure")
    page.get_by_title("Delete <b>Mine</b>").click()
    page.click("#dialog-confirm")
    expect(page.get_by_role("link", name="<b>Mine</b>")).to_have_count(0)


def test_a_missing_tag_and_a_damaged_model_are_named(user, server, normal, tmp_path):
    user.press("Monitoring")
    user.sees("Nothing to monitor yet")
    workspace = Workspace(tmp_path / "workspace")
    dataset = workspace.add_dataset("whole", Data(normal, Report()))
    workspace.add_dataset("partial", Data(normal.drop(columns="x2"), Report()))
    damaged = workspace.fit_model("damaged", dataset, Recipe())
    workspace.models.path(damaged).write_bytes(b"PK")
    workspace.fit_model("sound", dataset, Recipe())

    user.page.reload()
    expect(user.status).to_be_visible()
    user.page.select_option("#data", label="partial")
    user.sees("no tag 'x2'")
    user.page.select_option("#model", label="damaged")
    user.sees("is damaged")
    user.page.goto(server.url + "/monitor?model=gone")
    user.sees("may have been deleted")
