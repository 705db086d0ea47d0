"""Tags that never moved in training, and tags that never parted from a twin."""

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.evidence import Signal, View
from tkdash.analytics.memory import Memory

NO_TWIN = -1


class Constants(Struct, frozen=True, tag=True):
    columns: Codes
    """Their places among the inputs."""
    twins: Codes
    levels: Array
    """The constant, or 0 for a twin."""
    tolerances: Array

    @property
    def signals(self) -> list[Signal]:
        return [Signal.CONSTANT] * len(self.columns)

    def weigh(self, view: View, memory: Memory) -> Array:
        # They have no spread to measure by, so every tenfold counts the same.
        times = np.fmax(np.abs(self.departures(view.inputs)) / self.tolerances, 1)
        return np.where(times > 1, 3 + np.log10(times), 0)

    def departures(self, inputs: Array) -> Array:
        expected = np.where(self.twins == NO_TWIN, self.levels, inputs[:, self.twins])
        return inputs[:, self.columns] - expected
