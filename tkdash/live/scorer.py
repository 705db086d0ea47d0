"""Scoring a feed's readings into its history, carrying on from what is stored."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tkdash.analytics.arrays import Array
from tkdash.analytics.monitor import Scored
from tkdash.diagnosis.events import Event, describe_changes, find_events
from tkdash.diagnosis.log import overlap
from tkdash.diagnosis.record import Record
from tkdash.live.assembler import Assembler
from tkdash.live.history import History
from tkdash.live.readings import NEVER, Readings, Times, as_index
from tkdash.live.setup import Setup
from tkdash.live.tracker import Tracker
from tkdash.modeling.score_table import Columns, score_columns
from tkdash.modeling.stream import Stream

LEAD_IN_ROWS = 320
"""Enough for the averages to forget their start, and for a stuck sensor to be known."""

# The stream's memory is stored now and then. After a restart, the rows since are run through again.
_ROWS_A_CHECKPOINT = 500
_TRIMS_PER_RETENTION = 100


class Scorer:
    """After any error it is thrown away, and a new one starts from the history again."""

    def __init__(self, setup: Setup, history: History, announce: Callable[[Event], None]) -> None:
        self._setup, self._history, self._announce = setup, history, announce
        self._tracker, self._trimmed = Tracker(history, self.record), NEVER
        self._columns = pd.Index(setup.tags)
        self._process = [setup.model.inputs.index(tag) for tag in setup.process]
        self._model_key = f"{setup.version.id} {setup.lengths.step}"
        self._stream, self._unsaved = self._resumed(), _ROWS_A_CHECKPOINT
        self.assembler = self._assembler(-NEVER)

    def take(self, readings: Readings, now: int, *, more: bool) -> tuple[Times, Columns] | None:
        """Store what the readings complete, and give any new rows."""
        assembler = self.assembler
        is_result = readings.tags >= len(self._setup.process)
        results, process = readings.take(is_result), readings.take(~is_result)
        late = process.take(process.times < assembler.last_row)
        # Results from a backlog were not there when their samples were taken, either.
        lab = self._setup.model.lab
        due = np.minimum(results.times + round(1000 * lab.turnaround * lab.step), now)
        known = np.maximum(np.maximum(due, results.times), assembler.last_row + 1)
        assembler.add(process.take(process.times >= assembler.last_row), now)
        times, values = assembler.rows(now, more=more)
        with self._history.transaction():
            self._history.add_results(self._setup.tags, results, known)
            self._fill_gaps(late)
            if not times.size:
                return None
            scores = self._score(self._stream, times, values)
            # Announcing is idempotent, and comes first so that a crash cannot lose it.
            for event in self._tracker.advance(times, scores) + self._new_changes(int(times[-1])):
                self._announce(event)
            self._unsaved += len(times)
            if self._unsaved >= _ROWS_A_CHECKPOINT:
                self._history.put_stream(self._model_key, int(times[-1]), self._stream.saved())
                self._unsaved = 0
            self._trim()
        return times, scores

    def record(self, first: int, last: int) -> Record:
        model, zone = self._setup.model, self._setup.settings.timing.timezone
        first = self._history.latest(LEAD_IN_ROWS, first)[0]
        details, tables = self._setup.version.details, self._history.load(model, zone, first, last)
        return Record(model, *tables, details.units, (), details.descriptions)

    def _score(self, stream: Stream, times: Times, values: Array) -> Columns:
        model = self._setup.model
        values, scored = self._advance(stream, times, values)
        scores = score_columns(model, scored)
        self._history.add_rows(model, times, values, scores)
        return scores

    def _advance(self, stream: Stream, times: Times, process: Array) -> tuple[Array, Scored]:
        model, index = self._setup.model, as_index(times, "UTC")
        results, ages = self._history.arrivals(model.quality, times)
        measured = results[:, [model.quality.index(tag) for tag in self._setup.quality]]
        values = stream.readings(pd.DataFrame(np.hstack([process, measured]), index, self._columns))
        return values, stream.advance(values, index, ages=np.nan_to_num(ages))

    def _resumed(self) -> Stream:
        """Exactly where it was, if this model scored the last rows. Another one starts afresh."""
        history, stream = self._history, self._setup.model.stream()
        if (saved := history.stream(self._model_key)) is None:
            with history.transaction():
                for event in history.events():
                    if event.parts and event.ongoing:
                        history.put_event(replace(event, ongoing=False))
            return self._warmed_up(-NEVER)
        stream.restore(saved[1])
        self._replay(stream, saved[0] + 1, -NEVER)
        return stream

    def _warmed_up(self, until: int) -> Stream:
        stream = self._setup.model.stream()
        self._replay(stream, *self._history.latest(LEAD_IN_ROWS, until))
        return stream

    def _replay(self, stream: Stream, first: int, last: int) -> None:
        times, values, _ = self._history.arrays(self._setup.model, first, last)
        self._advance(stream, times, values[:, self._process])
        stream.changes = {key: each for key, each in stream.changes.items() if each.until == np.inf}

    def _assembler(self, until: int) -> Assembler:
        """One that carries on from the last row up to a time."""
        setup, tags = self._setup, len(self._setup.process)
        times, values, _ = self._history.arrays(setup.model, *self._history.latest(1, until))
        last = (int(times[0]), values[0, self._process]) if times.size else None
        return Assembler(
            tags, setup.lengths, last, tags - len(set(setup.model.sources) & set(setup.process))
        )

    def _new_changes(self, last: int) -> list[Event]:
        """Store the standing changes that the stream has touched, and give those that are new."""
        if not (changes := list(self._stream.changes.values())):
            return []
        self._stream.changes.clear()
        known = self._history.events()
        events = describe_changes(self.record(last, last), changes, known)
        for event in events:
            self._history.put_event(event)
        return [event for event in events if event.key not in {old.key for old in known}]

    def _fill_gaps(self, late: Readings) -> None:
        """Rows that come after later ones were scored are added. A stored row is never changed."""
        lengths, history = self._setup.lengths, self._history
        late = late.take(late.times >= self.assembler.last_row - lengths.retention)
        if late.times.size:
            late = late.take(history.in_gaps(late.times, lengths.step))
        if not late.times.size:
            return
        stream, assembler = (
            self._warmed_up(int(late.times.min())),
            self._assembler(int(late.times.min())),
        )
        assembler.add(late, NEVER)
        times, values = assembler.rows(self.assembler.last_row)
        if times.size:
            self._score(stream, times, values)
            self._add_events(int(times[0]), int(times[-1]))

    def _add_events(self, first: int, last: int) -> None:
        known = self._history.events()
        for event in find_events(self.record(first, last), ongoing=False):
            if event.span[1] >= first / 1e3 and not any(overlap(event, old) for old in known):
                self._history.put_event(event)
                self._announce(event)

    def _trim(self) -> None:
        newest, retention = self.assembler.last_row, self._setup.lengths.retention
        if newest - self._trimmed > retention // _TRIMS_PER_RETENTION:
            self._history.drop_before(newest - retention)
            self._trimmed = newest
