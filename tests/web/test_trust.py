"""The report card, specification limits and the backtest, in a real browser."""

from playwright.sync_api import expect

from tkdash.demos import finishing_mill, numerical
from tkdash.historian.report import Data, Report
from tkdash.modeling.recipe import Recipe
from tkdash.workspace.store import Workspace


def test_a_shutdown_is_shown_and_put_back_and_a_specification_is_kept(user, tmp_path):
    page, frame = user.page, finishing_mill.simulate(5, seed=0)
    frame = frame[frame.pop(finishing_mill.GRADE) == "3.95 mm"]
    frame.iloc[400:440] *= 0.9
    Workspace(tmp_path / "workspace").add_dataset("mill", Data(frame, Report()))
    user.press("Model configuration")
    user.give_role(finishing_mill.QUALITY, "quality")
    page.get_by_label("High limit of Exit thickness").fill("3.9")
    user.press("Fit model")
    for text in (
        "Report card",
        "Smallest shift that is seen",
        "Stretches left out: 1",
        "on 860 rows",
    ):
        user.sees(text)
    expect(page.locator("#trend .shape-label-text")).to_have_text("Suspect")
    user.find_tag("Exit thickness")
    expect(page.get_by_label("High limit of Exit thickness")).to_have_value("3.9")

    user.press("Put back")
    user.sees("on 900 rows")
    user.press("Monitor with this model")
    expect(user.status).to_contain_text("Quality at risk")
    user.sees("outside its specification")


def test_models_are_compared_on_faults_that_are_brushed_or_typed(user, tmp_path):
    page, workspace = user.page, Workspace(tmp_path / "workspace")
    training = workspace.add_dataset("normal", Data(numerical.simulate(600, 0), Report()))
    for method in ("pca", "kpca"):
        workspace.fit_model(f"By {method}", training, Recipe(method=method))
    biased = numerical.simulate(400, 1)
    biased.loc[200:, "x4"] += 0.5
    workspace.add_dataset("biased", Data(biased, Report()))

    user.press("Backtest")
    user.sees("Mark the known faults")
    user.drag("backtest-charts", 0.6, 0.9)
    expect(page.locator(".results tr", has_text="By kpca")).to_contain_text("100.0%")
    page.get_by_title("Remove").click()
    user.sees("Mark the known faults")
    page.get_by_label("A fault from").fill("200")
    page.get_by_label("Until").fill("399")
    user.press("Add the fault")
    user.sees("200 to 399")
    page.reload()
    expect(page.locator(".results tr", has_text="By kpca")).to_contain_text("1 of 1")
    linear = page.locator(".results tr", has_text="By pca").locator("td").nth(1).inner_text()
    assert float(linear.rstrip("%")) < 50
