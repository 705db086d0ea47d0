"""Readings, lab results and predicted quality against the limits that a person has set."""

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes, Mask
from tkdash.analytics.evidence import Signal, View
from tkdash.analytics.memory import Memory, held

MEASURED = -1


class Specification(Struct, frozen=True, tag=True):
    columns: Codes
    """The tags' places among the inputs."""
    predictions: Codes
    """Their places among the quality tags, or MEASURED for any other tag."""
    low: Array
    high: Array
    scale: Array
    is_per_mode: Mask

    @property
    def signals(self) -> list[Signal]:
        return [
            Signal.SPECIFICATION if at == MEASURED else Signal.QUALITY for at in self.predictions
        ]

    def weigh(self, view: View, memory: Memory) -> Array:
        """Outside, 1 and one more for each standard deviation. A result stands until the next."""
        values = view.inputs[:, self.columns]
        values = held(memory, "standing", values, ~np.isnan(values) | view.restart[:, None])
        timing, nothing = view.timing, np.full(len(values), np.nan)
        if self.is_per_mode.any():
            # A result on the last mode's product is not judged by this mode's limits.
            sampled = np.column_stack([timing.sampled, nothing])[:, self.predictions]
            values[(sampled < timing.entered[:, None]) & self.is_per_mode] = np.nan
        predicted = np.column_stack([view.predicted, nothing])
        beyond = np.fmax(self.beyond(values), self.beyond(predicted[:, self.predictions]))
        return np.where(beyond > 0, 1 + beyond / self.scale, 0)

    def beyond(self, values: Array) -> Array:
        """Positive outside the limits."""
        return np.maximum(self.low - values, values - self.high)
