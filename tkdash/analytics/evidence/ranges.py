"""Each tag against the range that it had in training.

Among a hundred tags, one that leaves its range is lost in a sum of squares.
"""

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array
from tkdash.analytics.evidence import Signal, View
from tkdash.analytics.memory import Memory
from tkdash.analytics.normal import Normal

_WIDEST_ROOM = 5


class Ranges(Struct, frozen=True, tag=True):
    middle: Array
    half_range: Array
    room: Array
    """How far beyond its range each tag may go."""

    signals = (Signal.RANGE,)

    def weigh(self, view: View, memory: Memory) -> Array:
        now, ratios = view.pairs[:, : len(self.middle)], np.zeros((len(view.pairs), 1))
        out = (now > self.middle + self.half_range) | (now < self.middle - self.half_range)
        if (rows := np.flatnonzero(out.any(axis=1))).size:
            ratios[rows, 0] = self.excursions(view.pairs[rows]).max(axis=1)
        return ratios

    def excursions(self, pairs: Array) -> Array:
        """Rows x tags. One wild reading is a jump, so both rows of a pair must be out."""
        tags = len(self.middle)
        beyond = np.abs(pairs[:, :tags] - self.middle)
        np.fmin(beyond, np.abs(pairs[:, tags:] - self.middle), out=beyond, where=beyond > 0)
        beyond -= self.half_range
        beyond /= self.room
        return np.fmax(beyond, 0, out=beyond)


def fit_ranges(normal: Normal) -> Ranges:
    half_range = np.maximum((normal.high - normal.low) / 2, 1)
    room = np.where(normal.drifting, _WIDEST_ROOM, np.minimum(half_range, _WIDEST_ROOM))
    return Ranges(
        (normal.low + normal.high) / 2, half_range, np.where(normal.context, np.inf, room)
    )
