import numpy as np
import pytest

import tkdash
from tkdash.demos import numerical, tennessee_eastman
from tkdash.demos.tennessee_eastman import FAULT_START
from tkdash.diagnosis.course import course
from tkdash.diagnosis.ranking import rank_tags


def short(tag):
    return " ".join(tag.split()[:2])


@pytest.mark.parametrize("size", [4, -4, 100])
@pytest.mark.parametrize("all_tags", [False, True])
def test_a_biased_tag_leads(tep_model, size, all_tags):
    training, normal = (tennessee_eastman.load(run).frame for run in (None, 0))
    model, leads = tkdash.fit(training) if all_tags else tep_model, []
    for tag in model.tags:
        biased = normal[:300].assign(**{tag: normal[tag] + size * training[tag].std()})
        parts = model.contributions(biased, signed=True)
        leads.append((parts.abs().idxmax(axis=1) == tag).mean())
        assert np.sign(parts[tag].mean()) == np.sign(size)
    assert np.mean(leads) >= 0.95


@pytest.mark.parametrize(
    ("fault", "rows", "expected"),
    [
        (4, 800, {"XMV 10"}),
        (6, 20, {"XMEAS 1", "XMV 3"}),
        (7, 800, {"XMV 4"}),
        (11, 800, {"XMV 10", "XMEAS 9", "XMEAS 21"}),
        (14, 800, {"XMV 10", "XMEAS 9", "XMEAS 21"}),
    ],
)
def test_known_faults_are_led_by_their_tags(tep, record, tep_model, fault, rows, expected):
    during = slice(FAULT_START, FAULT_START + rows)
    assert short(rank_tags(record(tep(fault)), during)[0].tag) in expected
    assert short(tep_model.contributions(tep(fault))[during].mean().idxmax()) in expected


@pytest.mark.parametrize(("tag", "bias"), [("x3", 0.3), ("x4", 0.5), ("x5", -0.5), ("x4", 300)])
@pytest.mark.parametrize("statistic", ["health", "Qr"])
def test_a_biased_sensor_leads_in_the_nonlinear_example(model, record, tag, bias, statistic):
    frame = numerical.simulate(300, seed=7)
    frame[tag] += bias
    leader = rank_tags(record(frame, model), slice(0, 300), statistic)[0]
    assert (leader.tag, np.sign(leader.share)) == (tag, np.sign(bias))


def test_the_expected_value_takes_most_of_a_bias_out(model, record):
    frame = numerical.simulate(200, seed=7)
    run = course(record(frame.assign(x3=frame["x3"] + 0.3), model), slice(0, 100))
    assert np.median(np.abs(run.expected[:, 2] - frame["x3"].to_numpy()[run.rows])) < 0.15


def test_the_quality_statistic_points_to_what_drives_quality(model):
    frame = numerical.simulate(400, 3, fault=3, size=-2.5)
    parts = model.contributions(frame, "Ty2")[200:].mean()
    assert parts[["x1", "x3", "x4"]].sum() > 5 * parts[["x2", "x5"]].sum()


@pytest.mark.parametrize("method", ["tkpls", "tpls", "kpca", "pca"])
def test_parts_add_up_to_their_statistic(normal, method):
    model = tkdash.fit(normal, method, quality=["y"])
    frame = numerical.simulate(50, seed=1)
    scores = model.score(frame)
    for name in ("health", *model.method.names):
        np.testing.assert_allclose(model.contributions(frame, name).sum(axis=1), scores[name])
    assert model.contributions(frame[:0]).shape == (0, 5)
    with pytest.raises(tkdash.InputError, match="no statistic 'SPE'"):
        model.contributions(frame, "SPE")


def test_tags_are_listed_in_the_order_that_they_moved(tep, record):
    frame, spread = tep(0).copy(), tep(None).std()
    tags = [frame.columns[at] for at in (8, 2, 13)]
    for tag, row in zip(tags, (200, 212, 230), strict=True):
        frame.loc[frame.index[row:], tag] += 9 * spread[tag]
    onsets = course(record(frame), slice(200, 260)).onsets
    assert [(tag, onsets[tag]) for tag in onsets if tag in tags] == [
        *zip(tags, (200, 212, 230), strict=True)
    ]
    assert next(iter(onsets)) == tags[0]
