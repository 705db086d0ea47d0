import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.demos import numerical
from tkdash.demos.tennessee_eastman import FAULT_START, QUALITY


@pytest.fixture(scope="module")
def tep_model(tep):
    return tkdash.fit(tep(None), quality=[QUALITY])


def test_tennessee_eastman_is_quiet_when_normal_and_alarms_on_faults(tep, tep_model):
    assert (tep_model.score(tep(0))["verdict"] != "normal").mean() <= 0.015
    faults = set(range(1, 22)) - {3, 9, 15}
    rates = [
        (tep_model.score(tep(fault))["verdict"] != "normal")[FAULT_START:].mean()
        for fault in faults
    ]
    assert np.mean(rates) >= 0.955


def test_the_verdict_tells_quality_faults_from_others(tep, tep_model):
    def warned(fault):
        return tep_model.score(tep(fault))["verdict"].isin(["quality", "unknown"])

    usual = tep(None)[QUALITY].rolling(21, center=True).mean()
    on_bad_quality = [
        warned(fault)[
            (tep(fault)[QUALITY].rolling(21, center=True).mean() - usual.mean()).abs()
            > 4 * usual.std()
        ]
        for fault in (1, 2, 5, 6, 8, 12, 13)
    ]
    assert np.concatenate(on_bad_quality).mean() >= 0.92
    assert np.mean([warned(fault)[FAULT_START:] for fault in (0, 3, 4, 9, 11, 14, 15)]) <= 0.049


def test_a_saturated_kernel_is_never_reassuring(tep, tep_model):
    scores = tep_model.score(tep(6))[400:]
    assert (scores["Ty2"] < scores["Ty2_limit"]).mean() > 0.5
    assert scores["verdict"].isin(["unknown", "quality"]).all()


def test_the_cooling_water_valve_leads_fault_4(tep, tep_model):
    assert tep_model.contributions(tep(4))[FAULT_START:].mean().idxmax().startswith("XMV 10")


def test_a_broken_nonlinear_relation_alarms_and_clears(model):
    rows = numerical.simulate(600, seed=1)
    rows.loc[200:399, "x4"] += 0.5
    scores = model.score(rows)
    assert scores["alarm"][:200].mean() < 0.04
    assert scores["alarm"][210:250].all()
    assert (scores["verdict"][210:400] != "normal").all()
    assert scores["alarm"][420:].mean() < 0.04
    assert (scores["verdict"][570:] == "normal").mean() > 0.9


def test_health_keeps_growing_with_the_fault(model, normal):
    sizes = [10, 100, 1e4, 1e8]
    health = [
        model.score(normal.assign(x1=normal["x1"] + size))["health"][:40].median() for size in sizes
    ]
    assert health == sorted(set(health))


def test_a_dead_sensor_is_estimated_and_too_many_give_no_data(model):
    rows = numerical.simulate(500, seed=2).assign(x4=np.nan)
    rows.loc[100:109, ["x1", "x2"]] = np.inf
    scores = model.score(rows)
    assert list(scores.index[scores["verdict"] == "no_data"]) == list(range(100, 110))
    assert scores["health"].isna().sum() == 10
    assert scores["missing"].iloc[0] == 1
    assert scores["alarm"].mean() < 0.03


@pytest.mark.parametrize("end", ["2017-12-31 23:55", "2018-01-01 00:00", "2018-01-01 00:05"])
def test_petrobras_fault_is_seen_and_led_by_the_tag_that_left_its_range(petrobras_csv, end):
    frame = tkdash.read(petrobras_csv).frame
    model = tkdash.fit(frame["2017-12-24 12:00":end], quality=["tag100"])
    # tag94 stood still through training, and starts to move on 1 January.
    assert "tag94" in set(model.events(frame["2018-01-01":])["tag"])
    frame = frame.drop(columns="tag94")
    alarm, fault = model.score(frame)["alarm"], slice("2018-01-02 06:00", "2018-01-02 09:00")
    assert alarm["2018-01-01":"2018-01-02 05:55"].mean() <= 0.05
    assert alarm[fault].mean() >= 0.8
    assert model.contributions(frame)[fault].mean().idxmax() == "tag3"


def test_calibrated_limits_flag_about_one_percent():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(12_000, 8)) @ random.normal(size=(8, 8)))
    scores = tkdash.fit(frame[:2000], "tpls", ["0"]).score(frame[2000:])
    for name in ("Ty2", "To2", "Tr2", "Qr"):
        assert 0.003 < (scores[name] > scores[f"{name}_limit"]).mean() < 0.02
    assert 0.003 < scores["alarm"].mean() < 0.02
