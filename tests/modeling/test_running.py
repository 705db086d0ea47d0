import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.demos import year
from tkdash.modeling.proposals import propose_context, propose_running
from tkdash.modeling.running import parse_running

NAMES = ["speed", "Feed rate", "FIC-101.PV", "7"]
READINGS = np.array([[0, 0, 0, 0], [2000, 0, 1, 7], [2000, 5, 3, 7.0]])


@pytest.fixture(scope="module")
def frame():
    return year.simulate(150, seed=0)


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("speed > 1000", [False, True, True]),
        ("SPEED>1e3 AND feed rate >= 2.5", [False, False, True]),
        ("`Feed rate` = 0 or not FIC-101.PV < 2", [True, True, True]),
        ("0.5 < FIC-101.PV <= 2", [False, True, False]),
        ("(speed - 1000) / `7` > 7 & speed <> 3", [False, True, True]),
        ("speed", [False, True, True]),
    ],
)
def test_conditions_as_people_type_them(text, runs):
    running = parse_running(text, NAMES, 0)
    values = READINGS[:, [NAMES.index(tag) for tag in running.tags]]
    assert list(running.holds(values, np.arange(3.0), {}) == 0) == runs


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').getcwd()", "cannot be read"),
        ("speed.__class__", "cannot be read"),
        ("speed == 'Run'", "cannot be read"),
        ("speed >", "cannot be read"),
        ("sped > 1", "no tag"),
        ("`sped` > 1", "nearest name is 'speed'"),
        ("1 > 0", "names no tag"),
        ("-" * 600 + "speed", "500 characters"),
    ],
)
def test_a_condition_is_arithmetic_and_nothing_else(text, cause):
    with pytest.raises(tkdash.InputError, match=cause):
        parse_running(text, NAMES, 0)


def test_stops_and_start_ups_are_neither_learned_nor_alarmed_on(frame, tmp_path):
    tkdash.fit(frame[:2400], running="Speed > 1000", start_up="6h").save(tmp_path / "a.tkm")
    model, later = tkdash.load(tmp_path / "a.tkm"), frame[2400:]
    assert "Rows left out while the plant was stopped or starting up: 78." in model.notes
    scores, stream = model.score(later), model.stream()
    assert scores["held_by"][scores["verdict"] == "stopped"].value_counts()[:2].to_dict() == {
        "stopped": 240,
        "start_up": 6,
    }
    assert model.events(later).empty
    pieces = pd.concat(
        [stream.score(later[start : start + 7]) for start in range(0, len(later), 7)]
    )
    pd.testing.assert_frame_equal(pieces, scores, rtol=1e-6)


def test_a_lost_speed_reading_does_not_keep_the_plant_stopped(frame):
    model, later = tkdash.fit(frame[:2400], running="Speed > 1000"), frame[2600:3100].copy()
    later.iloc[100:, later.columns.get_loc("Speed")] = np.nan
    assert "stopped" not in set(model.score(later)["verdict"][131:])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"running": "Speed > 1e9"}, "Check the running condition"),
        ({"start_up": "2h"}, "needs a running condition"),
        ({"running": "Speed > 1", "start_up": 5}, "length of time"),
        ({"context": ["Wind"]}, "no tag 'Wind'"),
    ],
)
def test_bad_settings_name_their_cause(frame, settings, cause):
    with pytest.raises(tkdash.InputError, match=cause):
        tkdash.fit(frame, **settings)


def test_the_data_proposes_its_stops_and_its_context(frame, simulate):
    condition, start_up = propose_running(frame)
    running = parse_running(condition, list(frame.columns), 0)
    stopped = running.holds(frame[running.tags].to_numpy(), np.arange(1.0 * len(frame)), {}) != 0
    assert list(stopped) == list(frame["Speed"] == 0)
    assert "2h" <= start_up <= "8h"
    assert propose_context(frame[frame["Speed"] > 0], year.UNITS)[0] == "Ambient"
    assert propose_running(simulate(3000)) is None


def test_proposals_on_real_plants(public_data):
    def read(name):
        return tkdash.read(public_data / "plants" / name).frame

    heating = read("heat_substation.csv")["2021-12":]
    model = tkdash.fit(heating, "pca", running=propose_running(heating).condition)
    stopped = model.score(heating)["verdict"] == "stopped"
    assert stopped["2022-06":"2022-09"].mean() > 0.95
    assert stopped["2022-01":"2022-02"].mean() < 0.05
    for name in ("coal_unit.csv", "gas_turbine.csv", "transformer.csv"):
        assert propose_running(read(name)) is None
