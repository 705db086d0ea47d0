"""A fault is never called normal, whatever else is going on."""

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.demos import numerical

TRAINED = 2000


def later(frame, **settings):
    return tkdash.fit(frame[:TRAINED], **settings).score(frame[TRAINED:])


def shown(scores):
    return (scores["verdict"] != "normal").mean()


def after(frame, row):
    return np.arange(len(frame)) >= TRAINED + row


def two_grades(frame, differing):
    """Grade B fills the second half of training, and the plant is back in A after it."""
    frame = frame.assign(grade="A")
    frame.iloc[TRAINED // 2 : TRAINED, :differing] += 18
    frame.iloc[TRAINED // 2 : TRAINED, -1] = "B"
    return frame


@pytest.mark.parametrize("value", [0.0, 62.0, -9999.0])
def test_a_reading_that_sticks_at_an_abnormal_value_is_a_fault(simulate, value):
    frame = simulate(3000)
    frame.loc[after(frame, 300), "t4"] = value
    scores = later(frame)
    assert scores["alarm"][300:345].all()
    assert shown(scores[300:]) == 1
    assert not scores["missing"].any()


@pytest.mark.parametrize(("tag", "size"), [("vent", 40), ("set point", 5), ("twin", 3)])
def test_constant_and_duplicate_tags_are_watched_and_named(simulate, tag, size):
    frame = simulate(2700).assign(vent=0.0, twin=lambda own: own["t1"], **{"set point": 72.5})
    frame[tag] += size * (after(frame, 200) & ~after(frame, 400))
    model = tkdash.fit(frame[:TRAINED])
    scores, events = model.score(frame[TRAINED:]), model.events(frame[TRAINED:])
    assert shown(scores[200:400]) == 1
    assert shown(scores[:200]) < 0.05 > shown(scores[550:])
    assert events[["verdict", "tag"]].to_numpy().tolist() == [["process", tag], ["changed", tag]]
    assert shown(model.score(frame[TRAINED:].drop(columns=tag))) < 0.05


def test_a_step_in_a_tag_that_no_other_explains_is_a_lasting_alarm(simulate):
    frame = simulate(2600).assign(
        alone=simulate(2600, seed=5)["t0"].rolling(5, min_periods=1).mean()
    )
    frame["alone"] += 6 * after(frame, 300)
    scores = later(frame)
    assert scores["alarm"][325:350].all()
    assert shown(scores[325:]) == 1


@pytest.mark.parametrize("lost", ["other", "x5"])
def test_a_missing_tag_costs_only_its_own_evidence(lost):
    frame = numerical.simulate(2400, seed=3)
    frame["other"] = np.random.default_rng(0).normal(size=2400)
    frame["x4"] += 0.5 * after(frame, 200)
    frame.loc[after(frame, 0), lost] = np.nan
    alarm = later(frame, quality=["y"])["alarm"]
    assert alarm[:200].mean() < 0.05
    assert alarm[215:250].mean() > 0.9


def test_a_doubled_time_step_keeps_the_kernel_watching():
    frame = numerical.simulate(2800, seed=3)
    model = tkdash.fit(frame[:TRAINED], quality=["y"])
    frame["x4"] += 0.5 * after(frame, 400)
    alarm = model.score(frame[TRAINED::2])["alarm"]
    assert alarm.iloc[:200].mean() < 0.05
    assert alarm.iloc[215:250].mean() > 0.9


@pytest.mark.parametrize(
    ("rows", "value", "note"),
    [
        (
            slice(3, TRAINED, 40),
            -999.25,
            "Error codes and dropouts, treated as missing: 50 in 't3'",
        ),
        (slice(3, TRAINED, 80), 0.0, "Error codes and dropouts, treated as missing: 25 in 't3'"),
        (slice(700, 760), 130 + np.arange(60), "Rows left out as a shutdown or an upset: 60"),
    ],
)
def test_dirt_in_training_is_left_out_and_shown(simulate, rows, value, note):
    frame = simulate(2200)
    frame.iloc[rows, 3] = value
    frame["t3"] += 2 * after(frame, 100)
    model = tkdash.fit(frame[:TRAINED])
    assert f"{note}." in model.notes
    assert model.score(frame[TRAINED:])["alarm"][105:145].all()


def test_a_rare_state_that_other_tags_answer_is_no_dirt(simulate):
    frame = simulate(TRAINED, tags=20)
    frame.iloc[3::40, 3] = 40.0
    frame.iloc[3::40, 4] += 5
    assert tkdash.fit(frame).notes == []


def test_a_gradual_change_of_mode_is_no_fault_and_says_what_held_it_back(simulate):
    frame = two_grades(simulate(2500), 5)
    for tag in range(5):
        frame.iloc[TRAINED + 100 :, tag] += 18 * (1 - np.exp(-np.arange(400) / (6 + 7 * tag)))
    model = tkdash.fit(frame[:TRAINED], mode="grade")
    scores = model.score(frame[TRAINED:])
    assert model.events(frame[TRAINED:]).empty
    assert set(scores["held_by"][110:150]) == {"transition"}
    assert "none" not in set(scores["raised_by"][110:150])
    assert set(scores["mode"][200:]) == {"B"}


@pytest.mark.parametrize(("tag", "size"), [(7, 5), (7, 1000), (0, 1000)])
def test_a_change_of_mode_excuses_no_fault(simulate, tag, size):
    frame = two_grades(simulate(2300), 3)
    frame.iloc[TRAINED + 100 :, :3] += 18 * (1 - np.exp(-np.arange(200) / 20))[:, None]
    frame.iloc[TRAINED + 110 :, tag] += size
    assert later(frame, mode="grade")["alarm"][111:160].mean() > 0.95


def test_both_ordinary_changes_of_a_real_rig_are_quiet(public_data):
    rig = pd.read_csv(public_data / "plants" / "pronto_day4.csv").iloc[10_090:, 12:-1]
    rig["mode"] = np.digitize(rig.index, [10_690, 11_270])
    model = tkdash.fit(rig, mode="mode")
    assert model.events(rig).empty


def test_a_learned_false_alarm_widens_normal_only_there(simulate):
    frame = simulate(2400)
    frame.iloc[1000:1020, 2] += 12
    period = (str(frame.index[1000]), str(frame.index[1019]))
    model, again = tkdash.fit(frame[:TRAINED], trusted=[period]), frame[TRAINED:].copy()
    again.iloc[100:120, 2] += 12
    again.iloc[300:340, 6] += 1.5
    scores = model.score(again)
    assert set(scores["held_by"][101:120]) <= {"learned", "none"}
    assert scores["alarm"][100:130].sum() <= 2
    assert scores["alarm"][305:340].mean() > 0.9


@pytest.mark.parametrize("tag", ["t2", "not in the model"])
def test_any_tag_can_have_a_specification_which_never_becomes_a_standing_change(simulate, tag):
    frame = simulate(2800).assign(**{"not in the model": 50.0})
    frame[tag] += 10 * after(frame, 100)
    frame["t7"] += 4 * after(frame, 600)
    model = tkdash.fit(frame[:TRAINED], tags=frame.columns[:-1], specification={tag: (None, 55)})
    assert model.score(frame[TRAINED:])["alarm"][100:].all()
    alarms = model.events(frame[TRAINED:]).query("verdict == 'process'")
    assert alarms[["start", "tag"]].to_numpy().tolist() == [
        [frame.index[TRAINED + 100], tag],
        [frame.index[TRAINED + 600], "t7"],
    ]


def test_a_lab_result_out_of_specification_stands_until_the_next(simulate):
    frame = simulate(2400)
    frame["y"] = frame["t0"][::20]
    frame.iloc[TRAINED + 100, -1] = 80
    verdicts = later(frame, quality=["y"], specification={"y": (40, 60)})["verdict"]
    assert np.flatnonzero(verdicts == "quality").tolist() == list(range(100, 120))


@pytest.mark.parametrize("seed", range(12))
def test_ten_deviations_out_is_never_normal_whatever_else_happens(simulate, seed):
    random = np.random.default_rng(seed)
    tags, has_modes = int(random.integers(6, 24)), seed % 3 == 0
    frame = simulate(3200, seed, tags)
    faulty, drifting, missing, stuck = random.permutation(frame.columns)[:4]
    frame[random.choice([faulty, drifting])] += np.minimum(np.arange(3200), 2200) / 400
    frame = two_grades(frame, 2) if has_modes else frame
    model = tkdash.fit(frame[:TRAINED], mode="grade" if has_modes else None)

    def moment():
        return after(frame, random.integers(0, 1100))

    trained = frame[faulty][: TRAINED // 2 if has_modes else TRAINED]
    frame.loc[moment(), missing] = np.nan
    frame.loc[moment(), stuck] = random.choice([50.2, 0])
    if has_modes:
        frame.iloc[:, :2] += 18 * np.clip(np.cumsum(moment()) / 30, 0, 1)[:, None]
    start, build_up = random.integers(0, 400), random.choice([1, 30, 600])
    size = 10 * trained.std() + np.ptp(frame[faulty][:TRAINED]) + 18 * has_modes
    frame[faulty] += (
        random.choice([-1, 1]) * size * np.clip(np.cumsum(after(frame, start)) / build_up, 0, 1)
    )
    assert shown(model.score(frame[TRAINED:])[start + build_up :]) == 1
