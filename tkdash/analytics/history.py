"""The rows of normal operation that a fit learns from."""

from dataclasses import dataclass, replace

import numpy as np

from tkdash.analytics.arrays import Array, Mask
from tkdash.analytics.lab import window_means
from tkdash.analytics.scaling import Scaling, fit_precision, fit_scaling


@dataclass(frozen=True)
class History:
    rows: Array
    """Standardised, with missing readings estimated."""
    missing: Mask
    quality: Array
    """Standardised; NaN where it was not measured."""
    restart: Mask
    trusted: Mask
    """The rows that a person has vouched for."""
    scaling: Scaling
    quality_scaling: Scaling
    precision: Array
    sampled: Array
    """The rows that quality is learned from: `rows`, unless averaged over a window."""

    def averaged(self, times: Array, window: float) -> "History":
        sampled, ends = self.rows.copy(), np.flatnonzero(self.measured)
        sampled[ends] = window_means(self.rows, times, ends, window)
        return replace(self, sampled=sampled)

    @property
    def measured(self) -> Mask:
        """The rows that the papers' model is fitted on."""
        return np.asarray(~np.isnan(self.quality).any(axis=1))


def standardise_history(
    readings: Array, quality: Array, restart: Mask, trusted: Mask, floor: Array | float
) -> History:
    scaling, quality_scaling = fit_scaling(readings, floor), fit_scaling(quality)
    rows = scaling.standardise(readings)
    missing = np.isnan(rows)
    precision = fit_precision(rows, missing)
    quality = quality_scaling.standardise(quality)
    return History(
        rows, missing, quality, restart, trusted, scaling, quality_scaling, precision, rows
    )
