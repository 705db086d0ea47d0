"""Sensors that have stopped moving while a model is in use."""

import numpy as np

from tkdash.analytics.arrays import Array, Mask, stretches

_FEWEST_ROWS = 60
_TIMES_THE_LONGEST = 5


def stuck_after(readings: Array) -> Array:
    """For how many rows each tag may repeat a value: far longer than it ever did in training.

    A tag that rests for long, such as a set point, may rest for ever.
    """
    longest = [np.diff(stretches(tag[1:] == tag[:-1])).max(initial=0) for tag in readings.T]
    runs = np.array(longest, dtype=float)
    return np.where(
        runs < _FEWEST_ROWS, np.maximum(_TIMES_THE_LONGEST * runs, _FEWEST_ROWS), np.inf
    )


class StuckWatch:
    """Counts repeats across the pieces of a stream."""

    def __init__(self, limits: Array) -> None:
        self._limits = limits
        self._last = np.full(len(limits), np.nan)
        self._repeats = np.zeros(len(limits), dtype=np.intp)

    def stuck(self, readings: Array) -> Mask:
        stuck = np.zeros_like(readings, dtype=bool)
        if not len(readings):
            return stuck
        stuck[0], stuck[1:] = readings[0] == self._last, readings[1:] == readings[:-1]
        if not stuck.any():
            self._last, self._repeats[:] = readings[-1].copy(), 0
            return stuck
        rows, carried = np.arange(len(readings)), np.zeros_like(self._repeats)
        for tag in np.flatnonzero(stuck.any(axis=0)):
            changed = np.where(stuck[:, tag], -1 - self._repeats[tag], rows)
            repeats = rows - np.maximum.accumulate(changed)
            stuck[:, tag], carried[tag] = repeats >= self._limits[tag], repeats[-1]
        self._last, self._repeats = readings[-1].copy(), carried
        # A few are dead sensors, and all are a stale feed. Many are a plant that has tripped.
        counts, tags = stuck.sum(axis=1), readings.shape[1]
        stuck[(counts > max(tags // 10, 1)) & (counts < tags)] = False
        return stuck
