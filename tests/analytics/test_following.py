"""Months on one model: what is followed, what stands, and what stays an alarm."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.demos import grinding
from tkdash.demos.noise import wander
from tkdash.diagnosis.events import find_events
from tkdash.diagnosis.record import Record

TRAINED = 2000


@pytest.fixture(scope="module")
def steady(simulate):
    return tkdash.fit(simulate(TRAINED))


def step(frame, row):
    return np.arange(len(frame)) >= row


def changes(model, frame):
    return [event for event in find_events(Record.of(model, frame)) if event.parts]


@pytest.mark.parametrize(("seed", "tags"), [(1, 4), (2, 12), (3, 40)])
def test_a_steady_plant_has_no_standing_change(simulate, seed, tags):
    frame = simulate(12_000, seed, tags)
    scores = tkdash.fit(frame[:TRAINED]).score(frame[TRAINED:])
    assert (scores["verdict"] == "changed").mean() <= 0.005
    assert scores["alarm"].mean() < 0.02


def test_a_steady_alarm_stands_with_its_size_until_it_ends(simulate, steady):
    frame = simulate(1200, seed=1)
    frame["t3"] -= 4 * (step(frame, 200) & ~step(frame, 800))
    scores = steady.score(frame)
    assert scores["alarm"][200:248].all()
    assert (scores["verdict"][200:800] != "normal").all()
    assert scores["alarm"][300:].mean() < 0.03
    assert (scores["verdict"][950:] == "changed").sum() == 0
    (change,) = changes(steady, frame)
    assert (change.leaders, change.ongoing) == (["t3"], False)
    assert change.parts["t3"].size == pytest.approx(-4, abs=0.3)
    assert abs(pd.Timestamp(change.finding[-17:-1]) - frame.index[200]) < pd.Timedelta("3h")


def test_the_charts_and_the_sensitivity_recover_around_a_standing_change(simulate, steady):
    frame = simulate(1600, seed=1)
    frame["t3"] += 30 * step(frame, 100)
    frame["t8"] += 1.5 * step(frame, 1400)
    scores, events = steady.score(frame), steady.events(frame)
    assert scores["followed"][200:1400].all()
    assert (scores["Q"] > scores["Q_limit"])[200:1400].mean() < 0.1
    assert scores["alarm"][1405:1445].mean() > 0.9
    assert events.query("verdict == 'process'")["tag"].tolist() == ["t3", "t8"]


def test_standing_after_sets_how_long_an_alarm_lasts(simulate):
    frame = simulate(TRAINED + 600)
    frame["t3"] += 4 * step(frame, TRAINED + 100)
    alarm = tkdash.fit(frame[:TRAINED], standing_after="40h").score(frame[TRAINED:])["alarm"]
    assert alarm[100:335].all()
    assert alarm[450:].mean() < 0.03


def test_more_noise_stands_too(simulate, steady):
    frame = simulate(900, seed=1)
    frame["t3"] += np.random.default_rng(0).normal(0, 3, 900) * step(frame, 100)
    scores = steady.score(frame)
    assert (scores["verdict"][110:] != "normal").mean() > 0.99
    assert scores["alarm"][400:].mean() < 0.1
    assert "t3" in changes(steady, frame)[0].leaders


@pytest.mark.parametrize("rows", [100, 150])
def test_one_long_fault_leaves_the_monitor_as_keen_as_before(simulate, steady, rows):
    frame = simulate(800, seed=1)
    frame.iloc[100 : 100 + rows, 2] += np.random.default_rng(1).normal(3, 2, rows)
    for start in (450, 533, 671):
        biased = frame.assign(t8=frame["t8"] + 1.2 * step(frame, start))
        assert steady.score(biased)["alarm"][start + 5 : start + 45].mean() > 0.9


def test_lone_spikes_raise_no_limit(simulate, steady):
    frame = simulate(1500, seed=1)
    frame.iloc[50:1300:90, 2] = 0
    frame["t8"] += 1.5 * step(frame, 1400)
    scores = steady.score(frame)
    assert (scores["verdict"][:1400] == "changed").sum() == 0
    assert scores["alarm"][1405:1445].mean() > 0.9


@pytest.mark.parametrize("rows", [6, 150, 4000, 52_000], ids=["hour", "day", "month", "year"])
def test_a_creep_is_reported_however_slow(simulate, steady, rows):
    frame = simulate(rows + 300, seed=2)
    frame["t5"] += 5 * np.clip((np.arange(len(frame)) - 100) / rows, 0, 1)
    assert (steady.score(frame)["verdict"][100 + rows :] != "normal").all()
    change = changes(steady, frame)[0]
    assert change.leaders == ["t5"]
    if rows > 1000:
        assert f"creeping by {5 * 144 / rows:.2g}"[:15] in change.finding


def test_what_keeps_getting_worse_stays_an_alarm(simulate, steady):
    frame = simulate(900, seed=1)
    frame["t5"] += np.cumsum(step(frame, 100)) / 15
    assert steady.score(frame)["alarm"][200:].mean() > 0.95


def test_a_risk_to_quality_never_becomes_a_standing_change(simulate):
    frame = simulate(TRAINED + 700).assign(y=lambda own: own["t0"] + own["t1"])
    model = tkdash.fit(frame[:TRAINED], "tpls", ["y"])
    moved = frame[TRAINED:] + 7 * np.outer(step(frame, TRAINED + 100)[TRAINED:], frame.corr()["y"])
    scores = model.score(moved.drop(columns="y"))
    assert set(scores["verdict"][120:]) == {"quality"}
    assert (scores["Ty2"] > scores["Ty2_limit"])[120:].mean() > 0.95
    assert scores["y_predicted"][300:].mean() == pytest.approx(
        (moved["t0"] + moved["t1"])[300:].mean(), abs=0.5
    )


def with_weather(frame, ambient):
    """Every tag follows the ambient temperature, each in its own measure."""
    return (frame + np.outer(ambient, np.linspace(0.2, 1, frame.shape[1]))).assign(ambient=ambient)


def test_a_season_that_all_tags_follow_is_no_change(simulate):
    ambient = np.linspace(0, 8, 9000) + wander(np.random.default_rng(9), 9000, 0.5, 30)
    frame = with_weather(simulate(9000), ambient)
    scores = tkdash.fit(frame[:3000]).score(frame[3000:])
    assert (scores["verdict"] == "changed").sum() == 0
    assert scores["alarm"].mean() < 0.02


def test_a_context_tag_raises_no_alarm_even_beyond_its_range(simulate):
    ambient = wander(np.random.default_rng(9), 2600, 2, 30) + 14 * (np.arange(2600) >= 2200)
    frame = with_weather(simulate(2600), ambient)
    frame["t2"] += 3 * step(frame, 2500)
    model = tkdash.fit(frame[:TRAINED], context=["Ambient"])
    assert (model.score(frame[TRAINED:2500])["verdict"] != "normal").mean() < 0.04
    assert set(model.events(frame[TRAINED:])["tag"]) == {"t2"}
    assert tkdash.fit(frame[:TRAINED]).score(frame[TRAINED:])["alarm"][201:240].all()


@pytest.mark.parametrize("seed", range(3))
def test_pieces_and_restarts_follow_as_the_whole_does(simulate, steady, seed):
    random, frame = np.random.default_rng(seed), simulate(1500, seed)
    frame["t1"] += 4 * step(frame, 100) + np.arange(1500) / 200
    frame["t6"] += random.normal(0, 2, 1500) * step(frame, 700)
    frame = frame.mask(random.random(frame.shape) < 0.02)
    stream, pieces = steady.stream(), []
    for start, stop in pairwise(sorted([0, *range(140, 170), *random.integers(0, 1500, 30), 1500])):
        pieces.append(stream.score(frame[start:stop]))
        saved, stream = stream.saved(), steady.stream()
        stream.restore(saved)
    pd.testing.assert_frame_equal(pd.concat(pieces), steady.score(frame), rtol=1e-6, atol=1e-8)


def test_a_stream_remembers_no_more_as_time_goes_on(simulate, steady):
    frame, stream, sizes = simulate(8000, seed=1), steady.stream(), []
    for start in range(0, 8000, 1000):
        stream.score(frame[start : start + 1000].assign(t1=frame["t1"] + start / 500))
        sizes.append(len(stream.saved()))
    assert max(sizes) < 1.05 * sizes[1]


def test_the_papers_limits_follow_nothing(simulate):
    frame = simulate(TRAINED + 500)
    frame["t3"] += 4 * step(frame, TRAINED)
    scores = tkdash.fit(frame[:TRAINED], limits="formula").score(frame[TRAINED:])
    assert scores["alarm"].all()
    assert not scores["followed"].any()


def test_a_heating_substation_is_quiet_through_a_summer(public_data):
    frame = tkdash.read(public_data / "plants" / "heat_substation.csv").frame
    winter, summer = frame["2021-11":"2022-03"], frame["2022-05-20":"2022-09"]
    assert tkdash.fit(winter).score(summer)["alarm"].mean() < 0.03
    verdicts = tkdash.fit(winter, running="t_sup_prim > 30").score(summer)["verdict"]
    assert set(verdicts) == {"stopped"}


def test_resting_in_one_of_two_unlabelled_states_is_no_change():
    low, high = grinding.FEEDS
    training = grinding.simulate([(low, 500), (high, 500)] * 2, seed=0).drop(columns=grinding.MODE)
    model = tkdash.fit(training)
    for feed in (low, high):
        assert model.events(grinding.simulate([(feed, 3000)], seed=1)).empty
