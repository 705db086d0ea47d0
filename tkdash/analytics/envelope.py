"""Each tag against the range that it had in training.

Among a hundred tags, one that leaves its range is lost in a sum of squares.
"""

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Mask

# How many standard deviations beyond its range a drifting tag may go.
_DRIFT_ROOM = 14


class Envelope(Struct, frozen=True):
    middle: Array
    half_range: Array
    drifting: Mask

    def has_drifted_out(self, rows: Array) -> Mask:
        """Whether a drifting tag has left the range that the static models know."""
        at = np.flatnonzero(self.drifting)
        beyond = np.abs(rows[:, at] - self.middle[at]) > self.half_range[at]
        return np.asarray(beyond.any(axis=1))

    def excursions(self, pairs: Array) -> Array:
        """How far each tag lies beyond its range in both rows of a pair; 1 is an alarm."""
        tags = len(self.middle)
        both = pairs - np.concatenate([self.middle, self.middle])
        np.abs(both, out=both)
        beyond: Array = np.minimum(both[:, :tags], both[:, tags:])
        beyond -= self.half_range
        beyond /= np.where(self.drifting, _DRIFT_ROOM, self.half_range)
        return np.fmax(beyond, 0, out=beyond)


def fit_envelope(rows: Array, drifting: Mask) -> Envelope:
    low, high = rows.min(axis=0), rows.max(axis=0)
    return Envelope((low + high) / 2, np.maximum((high - low) / 2, 1), drifting)
