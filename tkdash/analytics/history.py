"""The rows of normal operation that a fit learns from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tkdash.analytics.arrays import Array, Codes, Mask, chunks
from tkdash.analytics.lab import window_means
from tkdash.analytics.parallel import each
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

    def averaged(self, times: Array, window: float) -> History:
        sampled, ends = self.rows.copy(), np.flatnonzero(self.measured)
        sampled[ends] = window_means(self.rows, times, ends, window)
        return replace(self, sampled=sampled)

    def pairs(self, chosen: Codes) -> Array:
        """[row | previous row] as they were read: NaN where missing, and before a restart."""
        now, before = (
            np.where(self.missing[at], np.nan, self.rows[at]) for at in (chosen, chosen - 1)
        )
        before[self.restart[chosen]] = np.nan
        return np.hstack([now, before])

    def restarts(self, chosen: Codes) -> Mask:
        return np.asarray(self.restart[chosen] | (np.diff(chosen, prepend=-2) > 1))

    @cached_property
    def measured(self) -> Mask:
        """The rows that the papers' model is fitted on."""
        return np.asarray(~np.isnan(self.quality).any(axis=1))


def standardise_history(
    readings: Array, quality: Array, restart: Mask, trusted: Mask, floor: Array | float
) -> History:
    scaling, quality_scaling = fit_scaling(readings, floor), fit_scaling(quality)
    rows = np.empty(readings.shape)  # row by row in memory, whichever way the readings lie
    each(
        lambda at: np.copyto(rows[at], scaling.standardise(readings[at])),
        chunks(len(rows), size=4096),
    )
    missing = np.isnan(rows)
    precision = fit_precision(rows, missing)
    quality = quality_scaling.standardise(quality)
    return History(
        rows, missing, quality, restart, trusted, scaling, quality_scaling, precision, rows
    )
