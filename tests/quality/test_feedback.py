from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.demos import dryer
from tkdash.demos.dryer import QUALITY
from tkdash.demos.noise import wander

PREDICTED = f"{QUALITY}_predicted"


@pytest.fixture
def later():
    return dryer.simulate(900, seed=5)


def margins(scores):
    return scores[f"{QUALITY}_high"] - scores[PREDICTED]


@pytest.fixture(scope="module", params=[{}, {"lab_turnaround": "3h", "lab_window": "15min"}])
def either_model(request, drying):
    specification = {QUALITY: dryer.SPECIFICATION}
    return tkdash.fit(drying, quality=[QUALITY], specification=specification, **request.param)


@pytest.mark.parametrize("seed", range(4))
def test_no_later_row_or_result_changes_an_earlier_score(either_model, later, seed):
    random = np.random.default_rng(seed)
    later = later.mask(random.random(later.shape) < 0.02).drop(later.index[300:340])
    cut = int(random.integers(30, 800))
    altered = later.copy()
    altered[cut:] += random.normal(0, 3, altered[cut:].shape)
    scores = either_model.score(later)
    pd.testing.assert_frame_equal(either_model.score(altered)[:cut], scores[:cut])

    stream, cuts = either_model.stream(), sorted({0, 1, 2, *random.integers(3, 860, 25), 860})
    pieces = []
    for first, end in pairwise(cuts):
        pieces.append(stream.score(later[first:end]))
        saved, stream = stream.saved(), either_model.stream()
        stream.restore(saved)
    pd.testing.assert_frame_equal(pd.concat(pieces), scores, rtol=1e-6)


def test_a_result_acts_from_the_row_after_it_is_known(either_model, later):
    altered = later.copy()
    altered.iloc[240, -1] += 0.2
    changed = either_model.score(altered)[PREDICTED] != either_model.score(later)[PREDICTED]
    assert changed.argmax() == 241 + 36 * bool(either_model.settings.lab_turnaround)


def test_an_offset_is_followed_and_one_wild_result_is_not(dryer_model, later):
    plain, wild, offset = dryer_model.score(later), later.copy(), later.copy()
    wild.iloc[240, -1] += 3
    offset.iloc[240:, -1] += 1
    scores = dryer_model.score(wild)
    assert np.flatnonzero(scores[f"{QUALITY}_wild"]).tolist() == [240]
    assert (scores[PREDICTED] - plain[PREDICTED]).abs().max() < 0.05
    assert set(scores["verdict"][240:252]) == {"quality"}
    followed = dryer_model.score(offset)[PREDICTED] - plain[PREDICTED]
    assert followed[500:].mean() == pytest.approx(1, abs=0.05)


def test_a_result_from_before_the_first_row_is_passed_over(drying, later):
    model = tkdash.fit(drying, quality=[QUALITY], lab_delay="10min")
    first = model.score(later[:5])[PREDICTED]
    pd.testing.assert_series_equal(first, model.score(later[:5].drop(columns=QUALITY))[PREDICTED])


def test_held_copies_are_no_new_results(dryer_model, later):
    pd.testing.assert_frame_equal(dryer_model.score(later.ffill()), dryer_model.score(later))


def test_where_the_model_stops_being_right_the_last_result_takes_over(dryer_model):
    frame = dryer.simulate(4000, seed=6)
    truth = pd.Series(5 + wander(np.random.default_rng(0), 4000, 0.3, 500), frame.index)
    frame[QUALITY] = truth[::12]
    errors = pd.DataFrame(
        {"own": dryer_model.score(frame)[PREDICTED], "last": frame[QUALITY].ffill()}
    )
    own, last = errors.sub(truth, axis=0)[2000:].std()
    assert own < 1.15 * last


def test_intervals_hold_and_widen_until_the_next_result():
    frame = dryer.simulate(12_000, seed=7)
    truth = dryer.moisture(frame) + wander(np.random.default_rng(0), 12_000, 0.4, 150)
    frame[QUALITY] = truth[::12]
    model = tkdash.fit(frame[:6000], quality=[QUALITY], specification={QUALITY: (None, 5.5)})
    frame.iloc[-300:, -1] = np.nan
    scores, truth = model.score(frame)[6000:], truth[6000:]
    assert truth.between(scores[f"{QUALITY}_low"], scores[f"{QUALITY}_high"]).mean() > 0.98
    width = margins(scores)
    assert width[1::12].median() * 1.2 < width[::12].median() < width[-50:].median() / 1.5
    chance, outside = scores[f"{QUALITY}_outside"], truth > 5.5
    for low, high in pairwise([0, 0.1, 0.4, 0.6, 0.9, 1]):
        rows = chance.between(low, high)
        assert outside[rows].mean() == pytest.approx(chance[rows].mean(), abs=0.1)


def test_a_slip_of_the_pen_in_training_is_left_out(drying, dryer_model):
    slipped = drying.copy()
    slipped.iloc[1200, -1] *= 3
    model = tkdash.fit(slipped, quality=[QUALITY])
    assert model.q2[QUALITY] == pytest.approx(dryer_model.q2[QUALITY], abs=0.01)


def test_tags_with_their_own_sample_times_fit_together(drying):
    dust = 2 * drying["Air flow"] + np.random.default_rng(0).normal(0, 0.2, len(drying))
    frame = drying.assign(Dust=dust[5::24])
    model = tkdash.fit(frame, quality=[QUALITY, "Dust"])
    assert min(model.q2.values()) > 0.93
    assert (model.score(frame)["Dust_predicted"] - dust).std() < 0.35


def test_a_result_on_the_last_grade_is_not_judged_by_the_next(simulate):
    frame = simulate(2400)
    grade = np.where(np.arange(2400) // 300 % 2, "B", "A")
    truth = frame["t0"] + 30 * (grade == "B")
    frame = frame.add(8 * (grade == "B"), axis=0).assign(grade=grade, y=truth[::5].shift(2, "h"))
    limits = {"y": {"A": (40, 60), "B": (70, 90)}}
    model = tkdash.fit(frame, quality=["y"], mode="grade", lab_delay="2h", specification=limits)
    assert "quality" not in set(model.score(frame)["raised_by"])
    frame.iloc[402, -1] = 95
    assert set(model.score(frame)["verdict"][402:407]) == {"quality"}
