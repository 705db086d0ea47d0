from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.analytics.policy import ALARMS, alarm_events, alarm_weights, bursts
from tkdash.demos import tennessee_eastman
from tkdash.diagnosis.drift import drift
from tkdash.diagnosis.events import find_events
from tkdash.diagnosis.inquiry import Inquiry
from tkdash.diagnosis.likeness import best_match
from tkdash.diagnosis.log import log_entries
from tkdash.resources import DATA

DETECTABLE = [fault for fault in range(1, 22) if fault not in (3, 9, 15)]


def test_normal_operation_gives_no_event(tep, record):
    assert find_events(record(tep(0))) == []


@pytest.mark.parametrize("fault", [1, 2, 4, 5, 6, 7])
def test_a_step_gives_an_event_and_then_a_standing_change(tep, record, fault):
    event, change, *others = find_events(record(tep(fault)))
    assert (event.kind, change.kind, change.ongoing) == ("alarm", "change", True)
    assert len(others) <= 2
    assert "2026-01-12 08:00" <= event.period[0] <= "2026-01-12 08:45"
    assert (event.verdict == "process") == (fault == 4)


def test_a_chance_alarm_does_not_move_the_start_and_a_lull_does_not_split():
    health = np.full(400, 0.5)
    health[[90, 91]], health[100:150], health[170:200], health[300] = 1.2, 3, 3, 1e6
    assert alarm_events(health, np.ones(400)) == [slice(100, 200)]


def test_bursts_found_in_pieces_equal_those_found_at_once():
    random = np.random.default_rng(0)
    weights = alarm_weights(np.repeat(random.lognormal(-1.2, 1, 1000), 3))
    found = []
    for start, stop in pairwise([0, *np.sort(random.integers(0, 3000, 400)), 3000]):
        found += bursts(weights[start:stop], ALARMS, start, found.pop() if found else None)
    np.testing.assert_allclose(found, bursts(weights, ALARMS))


def test_named_faults_are_known_again(tep, record):
    def strongest(frame):
        alarms = [event for event in find_events(record(frame)) if event.kind == "alarm"]
        return max(alarms, key=lambda event: event.span[1] - event.span[0], default=None)

    training = {fault: strongest(tennessee_eastman.training_run(fault)) for fault in range(1, 22)}
    named = [(str(fault), event.signature) for fault, event in training.items() if event]
    tests = {str(fault): strongest(tep(fault)).signature for fault in DETECTABLE}
    matches = {fault: best_match(signature, named) for fault, signature in tests.items()}
    assert sum(match.is_alike and match.name == name for name, match in matches.items()) >= 15
    for new in ("2", "17", "19"):
        assert not best_match(tests[new], [each for each in named if each[0] != new]).is_alike


@pytest.mark.parametrize(
    ("value", "kind", "finding"),
    [
        (lambda tag: tag + 8 * tag.std(), "alarm", "alone explains it"),
        (lambda tag: -9999.0, "alarm", "reads -9999, which is absurd"),
        (lambda tag: 2760.0, "alarm", "is stuck at 2760"),
        (lambda tag: tag.iloc[300], "lost", "is frozen at 27"),
        (lambda tag: np.nan, "lost", "is missing"),
    ],
)
def test_an_instrument_fault_is_called_one(tep, record, value, kind, finding):
    frame, tag = tep(0).copy(), "XMEAS 7 Reactor pressure"
    frame.loc[frame.index[300:450], tag] = value(frame[tag])
    event = next(event for event in find_events(record(frame)) if event.kind == kind)
    assert event.instrument.startswith(f"{tag} {finding}")


@pytest.mark.parametrize("fault", [1, 2, 5, 6, 7, 8, 12, 13, 14])
def test_a_disturbance_of_the_process_is_not(tep, record, fault):
    assert not find_events(record(tep(fault)))[0].instrument


def test_drift_is_slow_movement_outside_events(tep, record):
    def moved(frame):
        scored = record(frame)
        return drift(scored, log_entries(find_events(scored), [], [])).moved

    tag = "XMEAS 3 E feed"
    creeping = tep(0)[tag] + np.linspace(0, 2 * tep(None)[tag].std(), 960)
    assert moved(tep(0)) == moved(tep(4)[:300]) == {}
    assert list(moved(tep(0).assign(**{tag: creeping}))) == [tag]


def test_events_have_row_numbers_where_there_is_no_time(tep, record):
    (event,) = find_events(record(pd.DataFrame(tep(4).to_numpy(), columns=tep(4).columns)[:300]))
    assert event.headline.startswith("Process fault since row 160, led by XMV 10")
    assert event.length == "140 rows"


def test_the_tags_to_look_at_first_are_ones_that_moved(record):
    model = tkdash.fit(
        tkdash.read(DATA / "finishing_mill_normal.csv").frame, mode="Thickness target"
    )
    faulty = record(tkdash.read(DATA / "finishing_mill_fault2.csv").frame, model)
    inquiry = Inquiry(faulty, log_entries(find_events(faulty), [], [])[0])
    assert inquiry.telling_tags[0] == "F4 gap"
    assert set(inquiry.telling_tags[:5]) <= inquiry.course.onsets.keys()
