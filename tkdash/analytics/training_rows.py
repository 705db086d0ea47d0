"""The rows of normal operation that one mode's fit learns from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tkdash.analytics.arrays import Array, Codes, Mask, chunks
from tkdash.analytics.normal import Normal, Scaling, drifting_tags, fit_precision, fit_scaling
from tkdash.analytics.parallel import each
from tkdash.analytics.quality.lab import window_means

_FEWEST = 30


@dataclass(frozen=True)
class TrainingRows:
    rows: Array
    """Standardised, with missing readings estimated."""
    missing: Mask
    results: Array
    """Of the quality tags, standardised; NaN where one was not measured."""
    clock: Array
    restart: Mask
    trusted: Mask
    """The rows that a person has vouched for."""
    normal: Normal
    quality_scaling: Scaling
    sampled: Array
    """The rows that quality is learned from: `rows`, unless averaged over a window."""

    def averaged(self, window: float) -> TrainingRows:
        ends = np.arange(len(self.rows))
        return replace(self, sampled=window_means(self.rows, self.clock, ends, window))

    @cached_property
    def quality(self) -> Array:
        """The papers' Y. Tags with sample times of their own are interpolated to each other's."""
        known = ~np.isnan(self.results)
        if known.all(axis=1).sum() >= max(known.any(axis=1).sum() / 2, _FEWEST):
            return self.results
        quality, at = self.results.copy(), known.any(axis=1)
        for column, own in zip(quality.T, known.T, strict=True):
            column[at] = np.interp(self.clock[at], self.clock[own], column[own])
        return quality

    def pairs(self, chosen: Codes) -> Array:
        """[row | previous row] as they were read: NaN where missing, and before a restart."""
        now, before = (
            np.where(self.missing[at], np.nan, self.rows[at]) for at in (chosen, chosen - 1)
        )
        before[self.restart[chosen]] = np.nan
        return np.hstack([now, before])

    @cached_property
    def measured(self) -> Mask:
        """The rows that the papers' model is fitted on."""
        return np.asarray(~np.isnan(self.quality).any(axis=1))


def standardised(
    readings: Array,
    results: Array,
    clock: Array,
    restart: Mask,
    trusted: Mask,
    context: Mask,
    floor: Array | float,
) -> TrainingRows:
    scaling, quality_scaling = fit_scaling(readings, floor), fit_scaling(results)
    rows = np.empty(readings.shape)  # row by row in memory, whichever way the readings lie
    each(
        lambda at: np.copyto(rows[at], scaling.standardise(readings[at])),
        chunks(len(rows), size=4096),
    )
    missing = np.isnan(rows)
    precision = fit_precision(rows, missing)
    results = quality_scaling.standardise(results)
    ends = np.fmin.reduce(readings), np.fmax.reduce(readings)
    low, high = (scaling.standardise(end) for end in ends)
    normal = Normal(scaling, precision, low, high, drifting_tags(rows, context), context)
    return TrainingRows(
        rows, missing, results, clock, restart, trusted, normal, quality_scaling, rows
    )
