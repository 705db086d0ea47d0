from itertools import pairwise

import numpy as np
import pytest

from tkdash.diagnosis.events import find_events
from tkdash.diagnosis.record import Record
from tkdash.live.history import History
from tkdash.live.readings import NONE, Readings, now
from tkdash.live.scorer import Scorer
from tkdash.live.settings import FolderSource
from tkdash.live.setup import set_up
from tkdash.workspace.damage import Damage


@pytest.fixture
def history(tmp_path):
    history = History(tmp_path / "history.sqlite", Damage())
    yield history
    history.close()


@pytest.fixture
def announced():
    return []


@pytest.fixture
def start(workspace, plant, history, announced):
    def start(**timing):
        setup = set_up(workspace, plant.settings(FolderSource(), **timing))
        return Scorer(setup, history, announced.append)

    return start


@pytest.fixture
def readings(plant):
    def readings(rows):
        tags = [*plant.model.tags, *plant.model.quality]
        times = rows.index.as_unit("ms").asi8
        return Readings.of_table(times, rows[tags].to_numpy(), range(len(tags)))

    return readings


def give(scorer, readings):
    scorer.take(readings, now(), more=False)
    scorer.take(NONE, now() + 5000, more=False)


@pytest.mark.parametrize("seed", range(4))
def test_pieces_restarts_repeats_and_shuffles_change_nothing(
    plant, start, history, readings, announced, seed
):
    random, rows = np.random.default_rng(seed), plant.rows.copy()
    rows = rows.mask(random.random(rows.shape) < 0.01)
    rows.iloc[40:130, 2], rows.iloc[150:200, 4], rows.iloc[220] = rows.iloc[39, 2], np.nan, np.nan
    rows = rows.drop(rows.index[240:250])
    scorer = start()
    for first, end in pairwise([0, *np.sort(random.integers(1, 390, 10 ** (seed % 3))), 390]):
        scorer = start() if random.random() < 0.2 else scorer
        piece = readings(rows[max(first - 3, 0) : end])
        give(scorer, piece.take(random.permutation(len(piece.times))))
    plant.assert_stored(history, rows)

    expected = find_events(Record.of(plant.model, rows))
    assert {event.kind for event in expected} == {"alarm", "lost"}
    starts = sorted((event.kind, event.period[0]) for event in expected)
    assert sorted((event.kind, event.period[0]) for event in history.events()) == starts
    assert sorted((event.kind, event.period[0]) for event in announced) == starts


def test_a_row_waits_for_its_last_tag_and_for_the_row_before(plant, start, history, readings):
    scorer, moment, rows = start(wait="3s"), now(), plant.rows
    give(scorer, readings(rows[:10]))
    eleventh, twelfth = readings(rows[10:11]), readings(rows[11:12])
    assert scorer.take(twelfth, moment, more=False) is None
    assert scorer.take(eleventh.take(eleventh.tags != 3), moment + 1000, more=False) is None
    assert len(scorer.take(eleventh.take(eleventh.tags == 3), moment + 2000, more=False)[0]) == 2
    plant.assert_stored(history, rows[:12])


def test_a_silent_tag_is_held_and_then_missing(plant, start, history, readings):
    given = readings(plant.rows[:40])
    give(start(), given.take((given.tags != 0) | (given.times <= given.times[0] + 9000)))
    column = plant.stored(history)[0].iloc[:, 0].to_numpy()
    assert (column[9:20] == plant.rows.iloc[9, 0]).all()
    assert np.isnan(column[20:]).all()


def test_a_faster_source_is_thinned_to_the_pace(plant, start, history, readings):
    give(start(step="10s"), readings(plant.rows))
    assert plant.stored(history)[0].index.equals(plant.rows.index[::10].as_unit("ms"))


def test_late_rows_fill_their_gap_with_its_event(plant, start, history, readings, announced):
    rows, scorer = plant.rows[:280].copy(), start()
    rows.iloc[100:130, 0] += 30
    give(scorer, readings(rows.drop(rows.index[90:200])))
    assert not announced
    for _ in range(2):
        give(scorer, readings(rows))
    assert plant.stored(history)[0][plant.model.tags].to_numpy().tolist() == (
        rows[plant.model.tags].to_numpy().tolist()
    )
    assert [event.leaders[0] for event in announced] == [rows.columns[0]]


def test_a_row_from_the_future_blocks_nothing(plant, start, history, readings):
    scorer, wrong = start(), plant.rows[:1].shift(9000, "D")
    give(scorer, Readings.joined([readings(plant.rows[:50]), readings(wrong)]))
    give(scorer, readings(plant.rows[50:]))
    assert len(plant.stored(history)[0]) == 400


def test_retention_drops_readings_and_keeps_events(plant, start, history, readings):
    rows, scorer = plant.rows.copy(), start(retention="1min")
    rows.iloc[30:60, 0] += 30
    for first in range(0, 400, 10):
        give(scorer, readings(rows[first : first + 10]))
    assert len(plant.stored(history)[0]) == 61
    assert [event.span[0] for event in history.events()] == [
        rows.index[row].timestamp() for row in (30, 290)
    ]


def test_tags_that_are_stamped_one_after_another_make_one_row(plant, start, history, readings):
    rows, scorer = (
        plant.rows[plant.model.tags].reindex(columns=plant.rows.columns),
        start(wait="9s"),
    )
    given = readings(rows)
    given = given._replace(times=given.times + 7 * given.tags)
    for piece in np.array_split(np.arange(len(given.times)), 333):
        scorer.take(given.take(piece), now(), more=False)
    scorer.take(NONE, now() + 10_000, more=False)
    plant.assert_stored(history, rows)
