from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.demos import grinding, numerical
from tkdash.export import csv_pieces
from tkdash.modeling.modes import SOURCE_TAG, ModeRule, stack
from tkdash.modeling.recipe import Recipe

LOW, HIGH = grinding.FEEDS
MODE, WATER = grinding.MODE, "FIT2001 Mill water"


@pytest.fixture(scope="module")
def training():
    return grinding.simulate([(LOW, 600), (HIGH, 500)], seed=0)


@pytest.fixture(scope="module")
def circuit(training):
    return tkdash.fit(training, mode=MODE)


@pytest.mark.parametrize("mode", [LOW, HIGH])
@pytest.mark.parametrize("fault", grinding.FAULTS)
def test_the_mode_is_named_before_and_during_a_fault(circuit, mode, fault):
    scores = circuit.score(grinding.simulate([(mode, 400)], 10 + fault, fault).drop(columns=MODE))
    assert (scores["mode"] == mode).all()
    assert scores["alarm"][:290].mean() < 0.05
    assert scores["alarm"][300:].mean() > 0.9


def test_a_change_of_mode_is_a_transition_and_no_flood(circuit):
    scores = circuit.score(grinding.simulate([(LOW, 100), (HIGH, 200), (LOW, 100)], seed=3))
    assert list(scores["mode"].iloc[[50, 250, 399]]) == [LOW, HIGH, LOW]
    for start in (100, 300):
        change = scores[start : start + 60]
        assert (change["mode_state"] == "transition").sum() >= 10
        assert change["alarm"].sum() <= 8


def test_stopping_between_modes_alarms_in_the_end(circuit, training):
    low, high = (training.iloc[rows, :10].to_numpy() for rows in (slice(300), slice(800, 1100)))
    frame = pd.DataFrame(np.vstack([low, (low + high) / 2]), columns=training.columns[:10])
    assert circuit.score(frame)["alarm"][450:].all()


def test_an_unknown_mode_is_not_named(circuit, monkeypatch):
    monkeypatch.setitem(grinding.FEEDS, "Between", 115.0)
    scores = circuit.score(grinding.simulate([("Between", 100)], seed=4))
    assert scores["mode"].isna().mean() > 0.9
    assert (scores["verdict"] == "unknown").mean() > 0.9


def test_pieces_and_a_saved_copy_score_as_the_whole(circuit, tmp_path):
    random = np.random.default_rng(0)
    frame = grinding.simulate([(HIGH, 100), (LOW, 260), (HIGH, 100)], seed=5, fault=4)
    frame = frame.drop(frame.index[200:220]).mask(random.random((440, 11)) < 0.05)
    circuit.save(tmp_path / "a.tkm")
    stream = tkdash.load(tmp_path / "a.tkm").stream()
    cuts = sorted([0, 0, *range(98, 125), *random.integers(0, 440, 25), 440])
    pieces = [stream.score(frame[start:stop]) for start, stop in pairwise(cuts)]
    pd.testing.assert_frame_equal(pd.concat(pieces), circuit.score(frame), rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("method", ["tkpls", "pls", "pca"])
def test_other_methods_get_a_model_for_each_mode(training, method):
    labelled = training.assign(**{MODE: (training[MODE] == HIGH) * 7})
    scores = tkdash.fit(labelled, method, ["AT2001 Overflow size"], mode=MODE).score(training)
    assert (scores["mode"] == labelled[MODE]).mean() > 0.98
    assert scores.filter(like="_limit").nunique().eq(2).all()


def test_automatic_modes(training, tep):
    found = tkdash.fit(training.drop(columns=MODE), mode="auto")
    assert found.modes == ["Mode 1", "Mode 2"]
    assert list(found.score(training)["mode"].iloc[[10, 1000]]) == found.modes
    for single in (tep(None), numerical.simulate(800, seed=0), training[:600]):
        model = tkdash.fit(single, "pca", mode="auto")
        assert model.modes == ["Mode 1"]


def test_a_single_mode_is_kpca(training):
    model = tkdash.fit(training[:300], "smkpca", mode=MODE)
    assert (model.settings.method, model.modes) == ("kpca", [LOW])
    assert "only one mode" in model.notes[-1]


@pytest.mark.parametrize("level", [30.0, 39.0], ids=["below its range", "within it"])
def test_a_tag_that_is_constant_in_one_mode_is_still_watched(training, level):
    frame = training.assign(**{WATER: training[WATER].where(training[MODE] == HIGH, level)})
    frame["set point"] = np.where(frame[MODE] == HIGH, 130.0, 100.0)
    model = tkdash.fit(frame, mode=MODE)
    assert np.isfinite(model.score(frame).select_dtypes("number")).all(axis=None)
    assert model.score(frame[:500])["alarm"].mean() < 0.03
    assert model.score(frame[:500].assign(**{WATER: level + 1}))["alarm"].mean() > 0.95
    assert not model.score(pd.concat([frame[:500]] * 8, ignore_index=True))["missing"].any()


@pytest.mark.parametrize(
    ("rows", "arguments", "cause"),
    [
        (slice(400, 620), {"mode": MODE}, "30 usable rows in the mode 'High feed'"),
        (slice(450, 800), {"mode": MODE, "similarity_threshold": 1}, "nothing in common"),
        (slice(450, 800), {"mode": MODE, "distance_weight": 2}, "between 0 and 1"),
        (slice(450, 800), {"mode": WATER}, "Split a number into ranges"),
        (slice(450, 800), {"mode": "grade"}, "no tag 'grade'"),
        (slice(450, 800), {"method": "smkpca"}, "needs modes"),
        (slice(450, 800), {"method": "pca", "distance_weight": 0.5}, "belongs to SM-KPCA"),
    ],
)
def test_bad_modes_name_their_cause(training, rows, arguments, cause):
    with pytest.raises(tkdash.InputError, match=cause):
        tkdash.fit(training[rows], **arguments)


def test_ranges_of_a_number_can_be_renamed_merged_and_rejected(training):
    names = {"below 30": "=low", "30 to 35": "=low", "from 39.5": ""}
    model = Recipe(method="pca", modes=ModeRule("tag", WATER, [35, 30, 39.5], names=names)).fit(
        training
    )
    assert model.modes == ["=low", "35 to 39.5"]
    assert WATER in model.tags
    assert model.rows <= (training[WATER] < 39.5).sum()
    assert b'''"'=low"''' in b"".join(csv_pieces(model.score(training)))


def test_stacked_tables_keep_their_times_unless_they_overlap(training):
    apart = stack({"late": training[700:], "early": training[:500]})
    assert apart.index.is_monotonic_increasing
    assert list(apart[SOURCE_TAG].iloc[[0, -1]]) == ["early", "late"]
    assert list(stack({"a": training[:3], "b": training[:2]}).index) == [0, 1, 2, 13, 14]


def test_three_modes_of_tennessee_eastman(public_data):
    runs = {n: np.load(public_data / "tep_multimode" / f"mode{n}_3min.npz") for n in (1, 2, 3)}
    halves = [pd.DataFrame(run["d00"][:720]).assign(mode=n) for n, run in runs.items()]
    training = pd.concat(halves, ignore_index=True)
    model = tkdash.fit(training, mode="mode")
    assert len(tkdash.fit(training.drop(columns="mode"), "pca", mode="auto").modes) == 3
    for mode, run in runs.items():
        normal = model.score(pd.DataFrame(run["d00"][720:]))
        assert (normal["mode"] == mode).mean() >= 0.995
        assert (normal["verdict"] != "normal").mean() <= 0.02
        for fault in (2, 4, 10, 11, 14, 17, 19, 20):
            faulty = model.score(pd.DataFrame(run[f"d{fault:02d}"]))
            assert (faulty["mode"] == mode).mean() >= 0.95
            assert (faulty["verdict"] != "normal")[len(faulty) // 2 :].mean() >= 0.95


def test_a_step_in_two_of_many_correlated_tags_is_a_mode():
    random = np.random.default_rng(0)
    values = random.normal(size=(600, 1)) + 0.2 * random.normal(size=(600, 6))
    values[300:, :2] += 8
    assert len(tkdash.fit(pd.DataFrame(values), "pca", mode="auto").modes) == 2
