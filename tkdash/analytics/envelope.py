"""Each tag against the range that it had in training.

Among a hundred tags, one that leaves its range is lost in a sum of squares.
"""

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array


class Envelope(Struct, frozen=True):
    middle: Array
    half_range: Array

    def excursions(self, pairs: Array) -> Array:
        """How far each tag lies beyond its range in both rows of a pair, in half ranges."""
        both = pairs.reshape(len(pairs), 2, -1)
        distance = np.abs(both - self.middle).min(axis=1) / self.half_range
        beyond: Array = np.fmax(distance - 1, 0)
        return beyond


def fit_envelope(rows: Array) -> Envelope:
    low, high = rows.min(axis=0), rows.max(axis=0)
    return Envelope((low + high) / 2, np.maximum((high - low) / 2, 1))
