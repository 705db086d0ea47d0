"""Scoring a feed's readings into its history, carrying on from what is stored."""

from collections.abc import Callable

from tkdash.analytics.arrays import Array
from tkdash.diagnosis.events import Event, find_events
from tkdash.diagnosis.log import overlap
from tkdash.diagnosis.record import Record
from tkdash.live.assembler import Assembler
from tkdash.live.history import History
from tkdash.live.readings import NEVER, Readings, Times
from tkdash.live.setup import Setup
from tkdash.live.tracker import Tracker
from tkdash.modeling.model import Stream
from tkdash.modeling.score_table import Columns, score_columns

LEAD_IN_ROWS = 320
"""Enough for the running means to forget their start, and for a stuck sensor to be known."""

_TRIMS_PER_RETENTION = 100


class Scorer:
    """After any error it is thrown away, and a new one starts from the history again."""

    def __init__(self, setup: Setup, history: History, announce: Callable[[Event], None]) -> None:
        self._setup, self._history, self._announce = setup, history, announce
        self._tracker, self._trimmed = Tracker(history, self.record), NEVER
        self._stream, recent = self._warmed_up(-NEVER)
        self.assembler = Assembler(len(setup.model.tags), setup.lengths, recent)

    def take(self, readings: Readings, now: int, *, more: bool) -> tuple[Times, Columns] | None:
        """Store what the readings complete, and give any new rows."""
        model, assembler = self._setup.model, self.assembler
        is_result = readings.tags >= len(model.tags)
        results, process = readings.take(is_result), readings.take(~is_result)
        late = process.take(process.times < assembler.last_row)
        assembler.add(process.take(process.times >= assembler.last_row), now)
        times, values = assembler.rows(now, more=more)
        with self._history.transaction():
            self._history.add_results(self._setup.tags, results)
            self._fill_gaps(late)
            if not times.size:
                return None
            scores = self._score(self._stream, times, values)
            # Announcing is idempotent, and comes first so that a crash cannot lose it.
            for event in self._tracker.advance(times, scores):
                self._announce(event)
            self._trim()
        return times, scores

    def record(self, first: int, last: int) -> Record:
        model, zone = self._setup.model, self._setup.settings.timing.timezone
        first = self._history.latest(LEAD_IN_ROWS, first)[0]
        return Record(model, *self._history.load(model, zone, first, last), {})

    def _score(self, stream: Stream, times: Times, values: Array) -> Columns:
        model = self._setup.model
        scores = score_columns(model, *stream.advance(stream.unstuck(values), times / 1e3))
        self._history.add_rows(model, times, values, scores)
        return scores

    def _warmed_up(self, until: int) -> tuple[Stream, tuple[int, Array] | None]:
        """A stream that has seen the rows up to a time, and the last of them."""
        last = self._history.latest(1, until)[1]
        recent, stream = self.record(last, last), self._setup.model.stream()
        if not recent.rows:
            return stream, None
        values = recent.recorded(slice(None))
        stream.advance(stream.unstuck(values), recent.times)
        return stream, (last, values[-1])

    def _fill_gaps(self, late: Readings) -> None:
        """Rows that come after later ones were scored are added. A stored row is never changed."""
        lengths, history = self._setup.lengths, self._history
        late = late.take(late.times >= self.assembler.last_row - lengths.retention)
        if late.times.size:
            late = late.take(history.in_gaps(late.times, lengths.step))
        if not late.times.size:
            return
        stream, before = self._warmed_up(int(late.times.min()))
        assembler = Assembler(len(self._setup.model.tags), lengths, before)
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
