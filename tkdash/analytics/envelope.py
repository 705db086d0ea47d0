"""Each tag against the range that it had in training.

Among a hundred tags, one that leaves its range is lost in a sum of squares.
"""

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array


class Envelope(Struct, frozen=True):
    middle: Array
    half_range: Array

    def excursion(self, pairs: Array) -> Array:
        """The furthest that a tag lies out in both rows of a pair: 1 at the edge of its range."""
        both = pairs.reshape(len(pairs), 2, -1)
        distance = np.abs(both - self.middle).min(axis=1) / self.half_range
        furthest: Array = np.fmax.reduce(distance, axis=1, initial=0.0)
        return furthest


def fit_envelope(rows: Array) -> Envelope:
    low, high = rows.min(axis=0), rows.max(axis=0)
    return Envelope((low + high) / 2, (high - low) / 2)
