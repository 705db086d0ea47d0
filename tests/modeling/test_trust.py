"""What tells an engineer how far to trust a model."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import tkdash
from tkdash.analytics.settings import Limit
from tkdash.demos import finishing_mill
from tkdash.demos.noise import wander
from tkdash.modeling.backtest import judge, labelled_rows, rows_in_faults
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.report_card import report_card


@pytest.fixture
def plant():
    random = np.random.default_rng(0)
    causes = np.column_stack([wander(random, 6000, 1, 3) for _ in range(3)])
    values = 50 + causes @ random.normal(size=(3, 8)) + 0.2 * random.normal(size=(6000, 8))
    frame = pd.DataFrame(values, pd.date_range("2026-03-01", periods=6000, freq="min"))
    return frame.add_prefix("t").assign(y=causes[:, 0] + 0.3 * random.normal(size=6000))


def test_the_interval_holds_the_measurement_and_widens_far_out(plant):
    model = tkdash.fit(plant[:2000], quality=["y"])
    scores, far = model.score(plant[2000:]), model.score(plant[2000:].assign(t0=plant["t0"] + 30))
    assert 0.98 < plant["y"][2000:].between(scores["y_low"], scores["y_high"]).mean() < 0.998
    assert (far["y_high"] - far["y_low"]).min() > 5 * (scores["y_high"] - scores["y_low"]).median()


def test_a_prediction_outside_the_specification_puts_quality_at_risk(plant):
    scores = tkdash.fit(plant[:1000], "tpls", ["y"], specification={"y": (None, 1.5)}).score(plant)
    outside = scores["y_predicted"] > 1.5
    assert outside.mean() > 0.03
    assert (scores["verdict"][outside] == "quality").all()
    assert scores["alarm"][outside].all()
    assert scores["alarm"][~outside].mean() < 0.03
    for wrong, cause in (({"z": (1, 2)}, "no tag"), ({"y": (2, 1)}, "below the high")):
        with pytest.raises(tkdash.InputError, match=cause):
            tkdash.fit(plant[:100], "pls", ["y"], specification=wrong)


def test_each_grade_has_its_own_specification():
    frame, thickness = finishing_mill.simulate(4, seed=0), finishing_mill.QUALITY
    limits = [Limit(thickness, 3.9, 4.0, "3.95 mm"), Limit(thickness, 2.8, None, "2.70 mm")]
    recipe = Recipe(method="pls", quality=[thickness], specification=limits)
    scores = recipe.fit_table(frame, finishing_mill.GRADE, lambda *_: None).score(frame)
    assert scores.groupby("mode")["alarm"].mean().round(1).to_dict() == {"2.70 mm": 1, "3.95 mm": 0}


def test_a_shutdown_is_left_out_shown_and_can_be_put_back(plant):
    stopped = plant[:1500].copy()
    stopped.iloc[600:700] *= 0.3
    model = tkdash.fit(stopped, "pca")
    assert model.suspect == [("2026-03-01 10:00", "2026-03-01 11:39")]
    assert model.score(plant[2000:2400].assign(t1=plant["t1"] + 1.5))["alarm"].mean() > 0.9
    restored = tkdash.fit(stopped, "pca", trusted=model.suspect)
    assert (restored.suspect, restored.rows) == ([], 1500)


def test_the_report_card_passes_a_steady_plant_and_its_shifts_are_seen(plant):
    recipe, training, later = Recipe(quality=["y"]), plant[:3000], plant[3000:]
    model = recipe.fit(training)
    card = report_card(model, recipe, training)
    assert (card.grade, card.advice, card.later_rows) == ("fit", [], 1500)
    assert card.false_alarms == pytest.approx(model.score(later)["alarm"].mean(), abs=0.01)
    misses = model.score(later)["y_predicted"] - later["y"]
    assert card.errors["y"] == pytest.approx((misses.std(), later["y"].diff().std()), rel=0.1)
    for tag, (shift, _) in card.shifts.items():
        seen = [
            model.score(later[:400].assign(**{tag: later[tag] + size}))["alarm"].mean()
            for size in (shift / 4, 1.5 * shift)
        ]
        assert seen[0] < 0.5 < 0.75 < seen[1]


def test_the_report_card_fails_a_plant_that_moved_and_says_what_to_change(plant):
    moved = plant[:3000].assign(
        t5=plant["t5"][:3000] + 3 * (np.arange(3000) > 2000), y=plant["y"][3000:].to_numpy()
    )
    recipe = Recipe(quality=["y"], method="tpls")
    card = report_card(recipe.fit(moved), recipe, moved)
    assert card.headline.startswith("Not fit for use yet")
    assert "above all in t5." in card.advice[0]
    assert "y is predicted poorly" in card.advice[1]
    short = report_card(recipe.fit(plant[:40]), recipe, plant[:40])
    assert (short.grade, short.false_alarms) == ("care", None)


def test_a_backtest_counts_detection_false_alarms_and_delay():
    index = pd.date_range("2026-03-01", periods=100, freq="min")
    frame = pd.DataFrame({"label": ["Normal"] * 80 + ["Leak"] * 20}, index)
    health = pd.Series(0.5, index)
    health.iloc[[5, 20, *range(25, 40), 85]] = 2
    signals = pd.Categorical(["none"] * 100)
    scores = pd.DataFrame({"health": health, "verdict": "process", "raised_by": signals})
    faulty = rows_in_faults(index, [("2026-03-01 00:20", "2026-03-01 00:39")])
    assert judge(scores, faulty | labelled_rows(frame, "label")) == {
        "Faulty rows detected": "42.5%",
        "False alarms": "1.7%",
        "Faults found": "1 of 2",
        "Median delay": "5min",
    }


def test_a_tag_that_drifts_on_does_not_alarm_but_its_jumps_and_other_faults_do(plant):
    noise = np.random.default_rng(1).normal(0, 0.02, 3000)
    frame = plant[:3000].assign(ambient=np.arange(3000) / 200 + noise)
    model, later = tkdash.fit(frame[:1000]), frame[1000:]
    assert "'ambient'" in model.notes[-1]
    assert model.score(later)["alarm"].mean() < 0.03
    jumped = later.assign(ambient=later["ambient"] + (np.arange(2000) >= 500))
    assert model.score(jumped)["alarm"].iloc[500]
    assert model.score(later.assign(ambient=100 + noise[1000:]))["verdict"].ne("normal").all()
    assert model.score(later.assign(t1=later["t1"] + 2))["verdict"].ne("normal").mean() > 0.95


def test_a_sensor_that_sticks_at_a_plausible_value_is_estimated(plant):
    model, stuck = tkdash.fit(plant[:1000], quality=["y"]), plant[1000:2000].assign(t3=50.0)
    scores, stream = model.score(stuck), model.stream()
    assert scores["alarm"][:60].any()
    assert list(scores["missing"].iloc[[59, 60, 999]]) == [0, 1, 1]
    assert scores["alarm"][100:].mean() < 0.03
    pieces = pd.concat([stream.score(stuck[start : start + 25]) for start in range(0, 1000, 25)])
    assert pieces["missing"].equals(scores["missing"])


def test_frequent_error_values_totals_and_batch_numbers_stay_out_of_a_fit(plant):
    rows = np.arange(len(plant))
    plant = plant.assign(total=plant["t0"].cumsum(), batch=rows // 40)
    model = tkdash.fit(plant.assign(t1=plant["t1"].mask(rows % 4 == 0, -9999))[:1000], "pca")
    assert set(model.left_out) == {"total", "batch"}
    assert model.score(plant[1000:])["alarm"].mean() < 0.03
    assert model.score(plant[1000:1400].assign(t1=plant["t1"] + 5))["alarm"].mean() > 0.9


def test_a_stale_feed_is_no_data(plant):
    stale = plant[1000:1200].iloc[np.minimum(np.arange(200), 50)].set_axis(plant.index[1000:1200])
    assert (tkdash.fit(plant[:1000], "pca").score(stale)["verdict"][110:] == "no_data").all()


@pytest.mark.parametrize(("learned", "scored"), [(1, 3), (1, 10), (3, 1)])
def test_another_time_step_is_quiet_when_normal_and_alarms_on_a_fault(plant, learned, scored):
    model, later = tkdash.fit(plant[:3000:learned], quality=["y"]), plant[3000::scored]
    assert model.score(later)["alarm"].mean() < 0.025
    assert model.score(later[:150].assign(t1=later["t1"] + 3))["alarm"].mean() > 0.95


def test_row_numbers_and_time_stamps_mix_without_loss(plant):
    numbered = plant.reset_index(drop=True)
    by_time = tkdash.fit(plant[:1000], "pca")
    by_row = tkdash.fit(numbered[:1000], "pca", standing_after=480)
    np.testing.assert_allclose(by_time.score(numbered)["health"], by_row.score(plant)["health"])


def test_the_report_card_points_to_a_stretch_that_dulls_the_model(plant):
    spoiled = plant[:3000].copy()
    spoiled.iloc[1000:1300, 2] += 4 * np.sin(np.arange(300) / 20)
    recipe = Recipe(method="pca", tags=list(plant.columns[:8]))
    (spoiler,) = report_card(recipe.fit(spoiled), recipe, spoiled).spoilers
    assert spoiler.tag == "t2"
    assert "2026-03-01 15:30" < spoiler.period[0] <= "2026-03-01 16:40"
    mended = replace(recipe, excluded=[spoiler.period])
    assert report_card(mended.fit(spoiled), mended, spoiled).spoilers == []


def test_two_modes_taken_for_one_do_not_fail_the_report_card_by_that_alone(plant):
    merged, recipe = plant[:3000].copy(), Recipe(method="pca")
    merged.iloc[1600:, :4] += 15
    assert report_card(recipe.fit(merged), recipe, merged).false_alarms < 0.04


def test_a_model_that_is_quiet_and_blind_is_not_fit_for_use():
    wild = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 4)))
    recipe = Recipe(method="pca", limits="formula", confidence=1 - 1e-15)
    card = report_card(recipe.fit(wild), recipe, wild)
    assert (card.false_alarms, card.grade) == (0, "unfit")
