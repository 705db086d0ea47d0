"""Frozen readings: a sensor that repeats a plausible value says nothing, and is estimated.

One that sticks at 0, at an end of its range or far from its mean is left as it reads, to alarm.
"""

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes, Mask, known_values, stretches
from tkdash.analytics.memory import Memory, rows_since

_FEWEST_ROWS = 60
_TIMES_THE_LONGEST = 5
_MOSTLY_MOVING = 0.2
_PLAUSIBLE = 3
_SAMPLE = 10_000


class Freezing(Struct, frozen=True):
    repeats: Array
    """After how many a tag is stuck. A set point may rest for ever."""
    low: Array
    high: Array
    """Plausible values lie strictly between these."""

    def frozen(self, readings: Array, memory: Memory) -> Mask:
        """A feed in which every tag is stuck is stale, whatever the values."""
        stuck = self.stuck(readings, memory)
        if not stuck.any():
            return stuck
        plausible = _is_plausible(readings, self.low, self.high)
        return stuck & (plausible | stuck.all(axis=1, keepdims=True))

    def stuck(self, readings: Array, memory: Memory) -> Mask:
        stuck = np.empty_like(readings, dtype=bool)
        stuck[0], stuck[1:] = (
            readings[0] == memory.get("last", np.nan),
            readings[1:] == readings[:-1],
        )
        carried, counts = (
            memory.get("counts", np.zeros(len(self.repeats))),
            np.zeros(len(self.repeats)),
        )
        for tag in np.flatnonzero(stuck.any(axis=0)).tolist():
            repeats = rows_since({}, "", ~stuck[:, tag], carried[tag])
            stuck[:, tag], counts[tag] = repeats >= self.repeats[tag], repeats[-1]
        memory["last"], memory["counts"] = readings[-1].copy(), counts
        return stuck


def fit_freezing(readings: Array) -> Freezing:
    """A tag is stuck once it repeats far longer than it ever did. One that has rested never is."""
    longest = np.array([_repeats(tag).max(initial=0) for tag in readings.T], dtype=float)
    repeats = np.where(longest < _FEWEST_ROWS, _TIMES_THE_LONGEST * longest, np.inf)
    return Freezing(np.maximum(repeats, _FEWEST_ROWS), *np.array([*map(_plausible, readings.T)]).T)


def frozen_rows(values: Array) -> Mask:
    """The same with hindsight, in the past of a tag that otherwise moves from row to row."""
    lengths, frozen = _repeats(values), np.zeros(len(values), dtype=bool)
    is_long = lengths >= _FEWEST_ROWS
    if not is_long.any():
        return frozen
    moving = known_values(values).size - lengths[is_long].sum()
    if moving < _FEWEST_ROWS or lengths[~is_long].sum() > _MOSTLY_MOVING * moving:
        return frozen
    for first, last in stretches(values[1:] == values[:-1])[is_long]:
        frozen[first + 1 : last + 1] = True
    return frozen & _is_plausible(values, *_plausible(values))


def _repeats(values: Array) -> Codes:
    return np.diff(stretches(values[1:] == values[:-1]))[:, 0]


def _plausible(values: Array) -> tuple[float, float]:
    known = known_values(values)
    sample = known[:: 1 + len(known) // _SAMPLE]
    mean, reach = sample.mean(), _PLAUSIBLE * sample.std()
    return max(known.min(), mean - reach), min(known.max(), mean + reach)


def _is_plausible(values: Array, low: Array | float, high: Array | float) -> Mask:
    return (low < values) & (values < high) & (values != 0)
