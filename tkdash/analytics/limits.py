"""Control limits."""

import numpy as np
from scipy import special

from tkdash.analytics.arrays import Array

_TAIL_ROWS = 10


def f_limit(components: int, rows: int, confidence: float) -> float:
    """The papers' limit for a T² statistic."""
    factor = components * (rows**2 - 1) / (rows * (rows - components))
    return float(factor * special.fdtri(components, rows - components, confidence))


def chi2_limit(residuals: Array, confidence: float) -> float:
    """The papers' limit for a squared residual: g χ²(h) with the same mean and variance."""
    mean, variance = residuals.mean(), residuals.var(ddof=1)
    if variance <= 1e-12 * mean**2:
        return float(mean)
    g, h = variance / (2 * mean), 2 * mean**2 / variance
    return float(g * special.chdtri(h, 1 - confidence))


def calibrated_limit(held_out: Array, confidence: float) -> Array:
    """The quantile of each column of held-out values.

    Where fewer than ten rows would lie above it, an exponential tail is
    extended from the tenth highest, so that a few wild rows cannot set it.
    """
    tail = 1 - confidence
    anchor = max(tail, min(_TAIL_ROWS / len(held_out), 0.1))
    lower, upper = np.quantile(held_out, [max(1 - 3 * anchor, 0), 1 - anchor], axis=0)
    limit: Array = upper + (upper - lower) * np.log(anchor / tail) / np.log(3)
    return limit
