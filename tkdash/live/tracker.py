"""Finding events in a stream, as `find_events` does in a whole table."""

from collections.abc import Callable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tkdash.analytics.bursts import Burst, bursts
from tkdash.diagnosis.events import TRIGGERS, Event, Kind, describe
from tkdash.diagnosis.record import Record
from tkdash.live.history import History
from tkdash.live.readings import Times
from tkdash.modeling.score_table import Columns

# A long event is described again each time that it has grown by this much.
_GROWTH = 1.05


class _Open(Struct):
    """The latest burst of one kind, which later rows may extend."""

    burst: Burst
    first: int
    last: int
    described_rows: int = 0


class _State(Struct):
    rows: int = 0
    open: dict[Kind, _Open] = {}


class Tracker:
    def __init__(self, history: History, record: Callable[[int, int], Record]) -> None:
        """`record` loads the rows between two times, with those that lead up to them."""
        self._history, self._record = history, record
        self._state = msgspec.json.decode(history.checkpoint() or "{}", type=_State)

    def advance(self, times: Times, scores: Columns) -> list[Event]:
        """Take in rows that have just been stored, and give the events that they start."""
        state, started = self._state, []
        end = state.rows + len(times)
        for kind, (rule, weigh) in TRIGGERS.items():
            carried = state.open.pop(kind, None)
            weights = weigh(scores["health"], scores["missing"])
            for burst in bursts(weights, rule, state.rows, carried.burst if carried else None):
                latest = self._extended(carried, burst, times)
                carried, is_over = None, rule.is_over(burst, end)
                rows = burst.stop - burst.start
                if rule.is_event(burst) and (is_over or rows >= _GROWTH * latest.described_rows):
                    event = self._store(kind, latest, ongoing=not is_over)
                    started += [event] * (not latest.described_rows)
                    latest.described_rows = rows
                if not is_over:
                    state.open[kind] = latest
        state.rows = end
        self._history.put_checkpoint(msgspec.json.encode(state).decode())
        return started

    def _extended(self, carried: _Open | None, burst: Burst, times: Times) -> _Open:
        start, last = burst.start - self._state.rows, burst.stop - 1 - self._state.rows
        if carried is None:
            return _Open(burst, int(times[start]), int(times[last]))
        return replace(carried, burst=burst, last=int(times[last]) if last >= 0 else carried.last)

    def _store(self, kind: Kind, burst: _Open, *, ongoing: bool) -> Event:
        record, span = self._record(burst.first, burst.last), (burst.first / 1e3, burst.last / 1e3)
        rows = record.rows_in(span)
        earlier = (e for e in self._history.events() if (e.kind, e.span[0]) == (kind, span[0]))
        event = next(earlier, None)
        if event is None or (rows.stop > rows.start and record.span(rows) == span):
            event = describe(record, kind, rows)
        # An event may outlast the retention of its first rows, or be too long to load whole.
        period = (event.period[0], record.moment(span[1]))
        length = record.length(span[1] - span[0] + record.step)
        event = replace(event, span=span, period=period, length=length, ongoing=ongoing)
        self._history.put_event(event)
        return event
