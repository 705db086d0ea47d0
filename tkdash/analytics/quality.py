"""Predicted quality, its interval, and its specification."""

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array
from tkdash.analytics.scaling import Scaling


class QualityModel(Struct, frozen=True):
    scaling: Scaling
    margin: Array
    """Half the width of each tag's interval, from the errors on held-out time."""
    specification: Array
    """The lowest and the highest allowed value of each tag; infinite where there is none."""

    def margins(self, novelty: Array) -> Array:
        """Wider where the residual is over its limit, as such rows are new to the model."""
        return np.outer(np.sqrt(np.maximum(novelty, 1)), self.margin)

    def off_specification(self, predicted: Array) -> Array:
        """0 within the specification; outside it, 1 and one more for each margin."""
        low, high = self.specification
        beyond = (np.maximum(low - predicted, predicted - high) / self.margin).max(
            axis=1, initial=0
        )
        return np.where(beyond > 0, 1 + beyond, 0)
