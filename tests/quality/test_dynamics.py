import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.analytics.quality.drivers import drivers
from tkdash.demos import dryer
from tkdash.demos.dryer import QUALITY
from tkdash.diagnosis.quality import LAB_FEEDBACK, what_if, why_it_moved
from tkdash.diagnosis.record import Record

PREDICTED = f"{QUALITY}_predicted"


def error(predicted, frame):
    return np.sqrt(((predicted - dryer.moisture(frame))[50:] ** 2).mean())


def test_gains_dead_times_and_lags_are_recovered(dryer_model):
    found = drivers(dryer_model.monitor.detectors[0], dryer_model.assessments[0].cloud, 0)
    by_name = {dryer_model.tags[each.tag]: each for each in found}
    assert set(by_name) == set(dryer.PATHS)
    for tag, (gain, *times) in dryer.PATHS.items():
        dead_time, lag = (pd.Timedelta(each) / pd.Timedelta("5min") for each in times)
        assert by_name[tag].gain == pytest.approx(gain, rel=0.15)
        assert (by_name[tag].dead_time, by_name[tag].lag) == pytest.approx((dead_time, lag), abs=1)


@pytest.mark.parametrize("method", ["tkpls", "pls"])
def test_fifty_results_beat_the_last_result(method):
    later = dryer.simulate(1500, seed=1)
    scores = tkdash.fit(dryer.simulate(600, seed=2), method, [QUALITY]).score(later)
    assert error(scores[PREDICTED], later) < 0.7 * error(later[QUALITY].ffill().shift(), later)


def test_a_static_plant_and_the_papers_limits_get_no_dynamics(simulate, drying):
    frame = simulate(1500).assign(y=lambda own: own["t0"] - own["t1"])
    frame["y"] += np.random.default_rng(9).normal(0, 0.3, len(frame))
    for table, tag, limits in ((frame, "y", "calibrated"), (drying, QUALITY, "formula")):
        model, rows = tkdash.fit(table, quality=[tag], limits=limits), table[:200].drop(columns=tag)
        forwards, backwards = model.score(rows), model.score(rows[::-1].set_axis(rows.index))[::-1]
        np.testing.assert_allclose(backwards[f"{tag}_predicted"], forwards[f"{tag}_predicted"])


def test_dead_times_are_in_time_and_not_in_rows(dryer_model):
    frame = dryer.simulate(600, seed=3).drop(columns=QUALITY)
    finer = frame.resample("1min").bfill()
    assert error(dryer_model.score(finer)[PREDICTED][::5], frame) < 0.1


def test_the_quality_chart_waits_for_the_dead_time_and_still_names_the_cause(dryer_model):
    frame = dryer.simulate(200, seed=3).drop(columns=QUALITY)
    frame[:] = frame.mean().to_numpy() + 0.1 * (frame - frame.mean())
    frame.iloc[100:109, frame.columns.get_loc("Feed moisture")] += 6
    scores = dryer_model.score(frame)
    over = np.flatnonzero(scores["Ty2"] > scores["Ty2_limit"])
    assert 109 <= over[0] < 116
    parts = dryer_model.contributions(frame, "Ty2").iloc[over]
    assert set(parts.idxmax(axis=1)) == {"Feed moisture"}
    np.testing.assert_allclose(parts.sum(axis=1), scores["Ty2"].iloc[over])


def test_a_stop_leaves_no_trace_in_the_predictions_after_it(drying):
    model = tkdash.fit(drying, quality=[QUALITY], running="`Feed rate` > 5")
    frame = dryer.simulate(400, seed=4)
    stopped = frame.copy()
    stopped.iloc[200:260, :-1] = 0
    difference = model.score(stopped)[PREDICTED] - model.score(frame)[PREDICTED]
    assert difference[260:].abs().max() < 1.5
    assert difference[300:].abs().max() < 0.15


def test_the_causes_of_a_move_add_up_to_it(dryer_model):
    record = Record.of(dryer_model, dryer.simulate(720, seed=1, wet_feed=True))
    causes = dict(why_it_moved(record, QUALITY, 590, 660))
    before, after = record.column(PREDICTED)[[590, 660]]
    assert sum(causes.values()) == pytest.approx(after - before, abs=0.01)
    assert (next(iter(causes)), LAB_FEEDBACK in causes) == ("Feed moisture", True)


@pytest.mark.parametrize("seed", range(4))
def test_a_proposed_move_brings_the_simulated_plant_back(dryer_model, seed):
    frame, adjustable = dryer.simulate(720, seed, wet_feed=True), ["Feed rate", "Air flow"]
    held = frame[:-40].reindex(frame.index).ffill().assign(**{QUALITY: frame[QUALITY][:-40]})
    held.iloc[-40:, 1] += (6.9 - dryer.moisture(held).iloc[-1]) / dryer.PATHS["Feed moisture"][0]
    trial = what_if(Record.of(dryer_model, held), 719, adjustable)
    assert dryer.moisture(held).iloc[-1] > dryer.SPECIFICATION[1]

    settings = trial.smallest_move(np.array([dryer.SPECIFICATION]))
    moved = held.assign(**dict(zip(adjustable, settings, strict=True)))
    assert 5.5 < dryer.moisture(moved).iloc[-1] < dryer.SPECIFICATION[1]
    followed = dict(zip(dryer_model.tags, trial.outcome(settings).readings, strict=True))
    fan = followed["Fan current"] - held["Fan current"].iloc[-1]
    assert fan == pytest.approx(4 * (settings[1] - held["Air flow"].iloc[-1]), rel=0.1)
    assert trial.smallest_move(np.array([[-np.inf, 1]])) is None
