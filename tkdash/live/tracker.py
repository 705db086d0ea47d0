"""Finding events in a stream, as `find_events` does in a whole table."""

from collections.abc import Callable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tkdash.analytics.arrays import Array
from tkdash.analytics.policy import (
    ALARMS,
    LOST_READINGS,
    Burst,
    Rule,
    alarm_weights,
    bursts,
    interrupts,
    new_alarm_weights,
)
from tkdash.diagnosis.events import Event, Kind, describe, lost_weights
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
    open: dict[str, _Open] = {}
    """By kind of event, and under "new" for the alarms that may interrupt a lasting one."""


class Tracker:
    def __init__(self, history: History, record: Callable[[int, int], Record]) -> None:
        """`record` loads the rows between two times, with those that lead up to them."""
        self._history, self._record = history, record
        self._state = msgspec.json.decode(history.checkpoint() or "{}", type=_State)

    def advance(self, times: Times, scores: Columns) -> list[Event]:
        """Take in rows that have just been stored, and give the events that they start."""
        health, started = scores["health"], list[Event]()
        news = self._bursts("new", ALARMS, new_alarm_weights(health, scores["raised_by"]), times)
        kinds: list[tuple[Kind, Rule, Array, list[_Open]]] = [
            ("alarm", ALARMS, alarm_weights(health), news),
            ("lost", LOST_READINGS, lost_weights(scores["missing"]), []),
        ]
        for kind, rule, weights, interruptions in kinds:
            for latest in self._bursts(kind, rule, weights, times):
                for new in interruptions:
                    if interrupts(new.burst, latest.burst):
                        ended = replace(latest, last=self._history.latest(1, new.first - 1)[1])
                        started += self._report(kind, ended, ongoing=False)
                        latest.burst = new.burst._replace(stop=latest.burst.stop)
                        latest.first, latest.described_rows = new.first, 0
                is_over = latest is not self._state.open.get(kind)
                rows = latest.burst.stop - latest.burst.start
                if rule.is_event(latest.burst) and (
                    is_over or rows >= _GROWTH * latest.described_rows
                ):
                    started += self._report(kind, latest, ongoing=not is_over)
        self._state.rows += len(times)
        self._history.put_checkpoint(msgspec.json.encode(self._state).decode())
        return started

    def _bursts(self, key: str, rule: Rule, weights: Array, times: Times) -> list[_Open]:
        """The last one stays open unless it is over."""
        state, found = self._state, list[_Open]()
        carried = state.open.pop(key, None)
        for burst in bursts(weights, rule, state.rows, carried.burst if carried else None):
            found.append(self._extended(None if found else carried, burst, times))
        if found and not rule.is_over(found[-1].burst, state.rows + len(times)):
            state.open[key] = found[-1]
        return found

    def _report(self, kind: Kind, latest: _Open, *, ongoing: bool) -> list[Event]:
        event, is_news = self._store(kind, latest, ongoing=ongoing), not latest.described_rows
        latest.described_rows = latest.burst.stop - latest.burst.start
        return [event] * is_news

    def _extended(self, carried: _Open | None, burst: Burst, times: Times) -> _Open:
        start, last = burst.start - self._state.rows, burst.stop - 1 - self._state.rows
        if carried is None:
            return _Open(burst, int(times[start]), int(times[last]))
        return replace(carried, burst=burst, last=int(times[last]) if last >= 0 else carried.last)

    def _store(self, kind: Kind, burst: _Open, *, ongoing: bool) -> Event:
        record, span = self._record(burst.first, burst.last), (burst.first / 1e3, burst.last / 1e3)
        rows = record.rows_in(span)
        earlier = (e for e in self._history.events() if e.key == (kind, span[0]))
        event = next(earlier, None)
        if event is None or (rows.stop > rows.start and record.span(rows) == span):
            event = describe(record, kind, rows)
        # An event may outlast the retention of its first rows, or be too long to load whole.
        period = (event.period[0], record.moment(span[1]))
        length = record.length(span[1] - span[0] + record.step)
        event = replace(event, span=span, period=period, length=length, ongoing=ongoing)
        self._history.put_event(event)
        return event
