"""One mode's predicted quality, with its interval."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Mask
from tkdash.analytics.memory import Memories
from tkdash.analytics.methods.projection import Projected
from tkdash.analytics.normal import Scaling
from tkdash.analytics.quality.feedback import Feedback
from tkdash.analytics.quality.lab import Timing
from tkdash.analytics.quality.soft_sensor import SoftSensor


class Prediction(NamedTuple):
    """Rows x quality tags, in their own units."""

    values: Array
    margins: Array
    wild: Mask
    """The results that are too far off to be believed alone."""


class Quality(Struct, frozen=True):
    scaling: Scaling
    margin: Array
    """Half the width of each tag's interval without lab results, from held-out time."""
    sensor: SoftSensor | None = None
    """None where the papers' static model predicts as well."""
    feedback: list[Feedback] = []
    """For each tag; none under the papers' limits."""

    def transient(self, rows: Array, timing: Timing, memories: Memories) -> Array:
        transient, read = np.zeros((len(rows), len(self.margin))), ~timing.blank
        if self.sensor is not None and read.any():
            known = rows if read.all() else rows[read]
            transient[read] = self.sensor.transient(known, timing.clock[read], memories)
        return transient

    def amended(self, static: Projected, values: Array, rows: Array, transient: Array) -> Projected:
        """With the soft sensor's predictions and chart, where there is one."""
        if self.sensor is None:
            return static
        predicted = self.sensor.predict(values, rows, transient)
        self.sensor.chart(static.statistics, predicted)
        return static._replace(predicted=predicted)

    def corrected(self, standardised: Array, timing: Timing, memories: Memories) -> Prediction:
        values = self.scaling.restore(standardised)
        values[timing.blank] = np.nan
        margins, wild = np.full(values.shape, self.margin), np.zeros(values.shape, dtype=bool)
        for at, feedback in enumerate(self.feedback):
            results, memory = (timing.results[:, at], timing.sampled[:, at]), memories[f"lab {at}"]
            values[:, at], margins[:, at], wild[:, at] = feedback.correct(
                values[:, at], timing.clock, *results, memory
            )
        return Prediction(values, margins, wild)


def chance_outside(predicted: Array, margins: Array, ends: Array, confidence: float) -> Array:
    """Of being beyond (low, high), for a logistic error, as real ones have heavy tails."""
    scale = 2 * margins / np.log((1 + confidence) / (1 - confidence))
    low, high = np.tanh((ends.T - predicted) / scale)
    return np.asarray(1 - (high - low) / 2)
