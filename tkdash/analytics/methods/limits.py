"""Control limits."""

import numpy as np
from scipy import special

from tkdash.analytics.arrays import Array

_TAIL_ROWS = 25
_FURTHEST_ANCHOR = 0.03
_CAUTION = 2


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


def calibrated_limit(held_out: Array, confidence: float) -> float:
    """The quantile of held-out values in order of time.

    Where fewer than 25 independent rows would lie above it, an exponential tail
    is extended from further down, so that one wild row or stretch cannot set it.
    """
    rows, independent, tail = len(held_out), _independent_rows(held_out), 1 - confidence
    anchor = max(tail, min(_TAIL_ROWS / independent, _FURTHEST_ANCHOR))
    # Dependent rows pin the quantile down less well, and a limit set too low costs more.
    tail /= 1 + _CAUTION * ((tail * independent) ** -0.5 - (tail * rows) ** -0.5)
    lower, upper = np.quantile(held_out, [max(1 - 3 * anchor, 0), 1 - anchor])
    return float(upper + (upper - lower) * np.log(anchor / tail) / np.log(3))


def calibrated_limits(held_out: Array, confidence: float) -> Array:
    return np.array([calibrated_limit(column, confidence) for column in held_out.T])


def _independent_rows(values: Array) -> float:
    """The rows, divided by how long a visit to the highest tenth lasts."""
    high = values > np.quantile(values[:: 1 + len(values) // 5000], 0.9)
    visits = np.count_nonzero(high[1:] & ~high[:-1]) + 1
    return float(len(values) * min(visits / (0.9 * np.count_nonzero(high) + 1), 1))
