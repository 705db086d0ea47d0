"""Predicted quality where the papers' static model is not the best, and its chart.

In T-KPLS, Ty spans the predictions. So it does here, and Ty² is their Hotelling T².
A prediction is where quality would settle if the present row stood, plus a transient.
"""

from functools import cached_property

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, row_dot
from tkdash.analytics.memory import Memories
from tkdash.analytics.quality.lags import Lags


class SoftSensor(Struct, frozen=True, dict=True):
    weights: Array
    """Kernel values x quality tags."""
    offset: Array
    lags: list[Lags]
    bounds: Array
    """For each process tag, the lowest and the highest value that is extrapolated to."""
    centre: Array
    whitener: Array
    """From centred predictions to Ty. A poorly predicted tag has no part in it."""
    keeps_static: bool
    """Whether the papers' statistic is added: the T² of PLS, or Ty² for tags that Ty leaves out."""

    @cached_property
    def gains(self) -> Array:
        """Process tags x quality tags, beside what the kernel gives."""
        return np.column_stack([lags.gains for lags in self.lags])

    @property
    def reach(self) -> float:
        return max(lags.reach for lags in self.lags)

    def transient(self, rows: Array, clock: Array, memories: Memories) -> Array:
        """Rows x quality tags: how far quality still is from where it will settle."""
        rows = rows.clip(*self.bounds)
        responses = [
            lags.response(rows, clock, memories[f"lags {at}"]) for at, lags in enumerate(self.lags)
        ]
        return np.asarray(np.hstack(responses) - rows @ self.gains)

    def transient_by_tag(self, rows: Array, clock: Array) -> Array:
        """Rows x process tags x quality tags."""
        rows = rows.clip(*self.bounds)
        responses = [lags.response(rows, clock, {}, by_tag=True) for lags in self.lags]
        return np.asarray(np.stack(responses, axis=-1) - rows[..., None] * self.gains)

    def predict(self, values: Array, rows: Array, transient: Array) -> Array:
        """`values` are the rows' kernel values."""
        linear = rows.clip(*self.bounds) @ self.gains
        return np.asarray(values @ self.weights + linear + self.offset + transient)

    def chart(self, statistics: Array, predicted: Array) -> None:
        """Amend the first of the static model's statistics, in place."""
        Ty = (predicted - self.centre) @ self.whitener
        statistics[:, 0] = row_dot(Ty, Ty) + self.keeps_static * statistics[:, 0]
