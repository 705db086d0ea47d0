"""From single readings to whole rows at the model's pace."""

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.live.readings import NEVER, NONE, Held, Readings, Times, held_at
from tkdash.live.settings import Lengths

CLOCK_LEEWAY = 60_000
"""How far ahead of this computer's clock a reading may be, and still be used at once."""

# The share of a step over which the readings of one row may be spread.
_SCAN = 0.4


class Assembler:
    """A row takes its time from a reading, so rows that come at the right pace stay as they are."""

    def __init__(
        self, tags: int, lengths: Lengths, last: tuple[int, Array] | None = None, optional: int = 0
    ) -> None:
        """No row waits for one of the last `optional` tags until it has come once."""
        self._awaited = np.arange(tags) < tags - optional
        self._lengths, self._held = lengths, Held.nothing(tags)
        self.last_row = NEVER
        if last is not None:
            self.last_row, self._held = last[0], Held(last[1], np.full(tags, last[0]))
        self._pending, self._arrived = NONE, NONE.times

    def add(self, readings: Readings, now: int) -> None:
        """None may be older than the last row."""
        self._awaited[readings.tags] = True
        pending = Readings.joined([self._pending, readings])
        arrived = np.append(self._arrived, np.full(len(readings.times), now))
        order = np.lexsort((pending.tags, pending.times))
        pending, arrived = pending.take(order), arrived[order]
        # Of repeats, the last value counts, and the first arrival.
        differs = (np.diff(pending.times) != 0) | (np.diff(pending.tags) != 0)
        some = [True][: len(order)]
        self._pending = pending.take(np.append(differs, some).astype(bool))
        self._arrived = arrived[np.append(some, differs).astype(bool)]

    def rows(self, now: int, *, more: bool = False) -> tuple[Times, Array]:
        """The rows that are whole or have waited long enough. With `more`, a backlog follows."""
        times, ends = np.array(self._settled(now, more), dtype=np.int64).reshape(-1, 2).T
        held = held_at(ends, self._pending, self._held)
        if times.size:
            self.last_row, self._held = int(times[-1]), Held(held.values[-1], held.times[-1])
            later = self._pending.times > self.last_row
            self._pending, self._arrived = self._pending.take(later), self._arrived[later]
        too_old = times[:, None] - held.times > self._lengths.hold
        return times.copy(), np.where(too_old, np.nan, held.values)

    def _settled(self, now: int, more: bool) -> list[tuple[int, int]]:
        """Each row's time, and that of the last reading in it."""
        step, times = self._lengths.step, self._pending.times
        stamps, firsts = np.unique(times, return_index=True)
        waited = now - self._arrived[firsts] >= self._lengths.wait
        if more:
            waited = stamps + _SCAN * step < stamps.max(initial=NEVER)
        found, last, before = [], self.last_row, self.last_row
        for stamp, first, is_due in zip(stamps.tolist(), firsts.tolist(), waited, strict=True):
            # Of a source that is faster than the model, the reading nearest each step is taken.
            if stamp > last and 2 * (stamp - last) >= 2 * step - (stamp - before):
                end, is_whole = self._scan(first)
                is_next = stamp - last < 1.5 * step
                if stamp > now + CLOCK_LEEWAY or not (is_due or (is_whole and is_next)):
                    break
                found.append((last := stamp, end))
            before = stamp
        return found

    def _scan(self, first: int) -> tuple[int, bool]:
        """A logger stamps its tags one after another. When each has come once, and if all have."""
        times, tags = self._pending.times, int(self._awaited.sum())
        if first + tags <= len(times) and times[first + tags - 1] == times[first]:
            return int(times[first]), True
        stop = times.searchsorted(times[first] + int(_SCAN * self._lengths.step), "right")
        firsts = np.unique(self._pending.tags[first:stop], return_index=True)[1]
        return int(times[first + firsts.max()]), len(firsts) == tags
