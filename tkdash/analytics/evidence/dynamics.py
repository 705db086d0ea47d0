"""VAR residuals: how far each row lies from what the row before it predicts.

They are nearly independent in time, so a quantile calibrates them well. Hotelling's T² of the
residuals sees a jump, their MEWMA a lasting shift, and the EWMA of that T² a change of variance.
"""

from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy.ndimage import maximum_filter1d, median_filter

from tkdash.analytics.arrays import (
    TINY,
    Array,
    Codes,
    Mask,
    after_skips,
    chunks,
    ewma,
    matrix_power,
    product,
    row_dot,
)
from tkdash.analytics.evidence import Signal, View
from tkdash.analytics.memory import Memory
from tkdash.analytics.methods.limits import calibrated_limit, calibrated_limits
from tkdash.analytics.moments import Moments, sum_in_blocks
from tkdash.analytics.normal import Normal, fill_missing
from tkdash.analytics.parallel import each
from tkdash.analytics.training_rows import TrainingRows

_RIDGE = 1e-3
# No tag is trusted to be predictable to better than 1% of its standard deviation.
_ERROR_FLOOR = 1e-4
_ONE_OFF_RATIO = 10
_SMOOTHINGS = (0.4, 0.25, 0.15)
# Calibration needs this many smoothed values that are independent of each other.
_FEWEST_MEANS = 50
_SMOOTHING_ROWS = 10_000


class Autoregression(Struct, frozen=True):
    """A ridge regression on one lag, acting on pairs [row | previous row]."""

    mean: Array
    whitener: Array
    precision: Array

    def residuals(self, pairs: Array) -> Array:
        """Whitened. NaN stands for a reading that is not known."""
        residuals = product(pairs, self.whitener)
        residuals -= self.mean @ self.whitener
        if (gaps := np.flatnonzero(np.isnan(residuals[:, 0]))).size:
            centred = pairs[gaps] - self.mean
            fill_missing(centred, np.isnan(centred), self.precision)
            residuals[gaps] = centred @ self.whitener
        return residuals


class Dynamics(Struct, frozen=True, tag=True):
    model: Autoregression
    smoothing: float
    usual: float
    """The median T²."""
    cap: float
    """On the T² that goes into the averages, so that an alarm clears soon after a large fault."""
    limits: Array

    signals = (Signal.JUMP, Signal.MEWMA, Signal.VARIANCE)

    def weigh(self, view: View, memory: Memory) -> Array:
        return self.statistics(self.model.residuals(view.pairs), view.restart, memory) / self.limits

    def statistics(self, residuals: Array, restart: Mask, memory: Memory) -> Array:
        t2 = row_dot(residuals, residuals)
        inputs = np.empty((len(t2), residuals.shape[1] + 1), order="F")
        np.multiply(residuals, _shrinkage(t2, self.cap), out=inputs[:, :-1])
        inputs[:, -1] = np.minimum(t2, self.cap) - self.usual
        means = ewma(inputs, self.smoothing, restart, memory.get("means", 0.0))
        memory["means"] = means[-1].copy()
        return np.array([t2, row_dot(means[:, :-1], means[:, :-1]), self.usual + means[:, -1]]).T


def fit_dynamics(
    training: TrainingRows, checked: Codes, confidence: float
) -> tuple[Dynamics, Mask]:
    """With limits from the checked rows' held-out residuals, and which of those are typical."""
    model, residuals, typical = _fit_autoregression(training, checked)
    t2 = row_dot(residuals, residuals)
    usual, high = np.quantile(t2[typical], [0.5, 0.95]).tolist()
    capped = (residuals * _shrinkage(t2, 2 * high))[typical][-_SMOOTHING_ROWS:]
    dynamics = Dynamics(model, _choose_smoothing(capped), usual, 2 * high, np.empty(0))

    statistics = dynamics.statistics(residuals, after_skips(checked), {})[typical]
    limits = calibrated_limits(statistics, confidence) + TINY
    # The three share the false alarms that the confidence allows.
    limits *= max(calibrated_limit((statistics / limits).max(axis=1), confidence), 1.0)
    return replace(dynamics, limits=limits), typical


def _fit_autoregression(
    training: TrainingRows, checked: Codes
) -> tuple[Autoregression, Array, Mask]:
    """A state that the plant was in only once is unknown to the fit that holds it out, but known
    to the final fit. Its held-out residuals would inflate the limits, so it is not typical.
    """
    rows = training.rows
    folds = sum_in_blocks(lambda part: np.hstack([rows[part], rows[part - 1]]), ~training.restart)
    model, *without = each(lambda fit: _regress(fit, training.normal), folds.fits)
    held_out, fitted = np.empty((len(checked), rows.shape[1])), np.empty(len(checked))
    for fold, other in zip(folds.folds, without, strict=True):
        for chunk in chunks(*checked.searchsorted([fold.rows.stop, fold.rows.start])):
            known = training.pairs(checked[chunk])
            held_out[chunk] = other.residuals(known)
            residuals = model.residuals(known)
            fitted[chunk] = row_dot(residuals, residuals)

    optimism = median_filter((1 + row_dot(held_out, held_out)) / (1 + fitted), size=9)
    one_off = maximum_filter1d(optimism, size=21) > _ONE_OFF_RATIO * np.median(optimism)
    return model, held_out, ~one_off if one_off.mean() < 0.5 else np.ones_like(one_off)


def _regress(moments: Moments, normal: Normal) -> Autoregression:
    """A drifting tag is expected to stay where it was, and its level predicts nothing else."""
    tags, drifting, context = len(moments.total) // 2, normal.drifting, normal.context
    identity = np.eye(tags)
    covariance = moments.scatter() / max(moments.count, 1)
    previous_precision = np.linalg.inv(covariance[tags:, tags:] + _RIDGE * identity)
    to_errors = np.vstack([identity, -identity * drifting])
    lags = tags + np.flatnonzero(~drifting)
    lag_covariance = covariance[np.ix_(lags, lags)] + _RIDGE * np.eye(len(lags))
    to_errors[lags] -= np.linalg.solve(lag_covariance, covariance[lags] @ to_errors)
    errors = to_errors.T @ covariance @ to_errors + _ERROR_FLOOR * identity
    whitener = to_errors @ matrix_power(errors, -0.5)
    precision = whitener @ whitener.T
    if context.any():
        # Only what the errors of the context tags leave unexplained counts.
        given = identity.copy()
        given[context] -= np.linalg.solve(errors[np.ix_(context, context)], errors[context])
        left = given.T @ errors @ given + np.diag(context)
        whitener = to_errors @ given @ matrix_power(left, -0.5)
    precision[tags:, tags:] += previous_precision
    return Autoregression(moments.mean, whitener, precision)


def _shrinkage(t2: Array, cap: float) -> Array:
    return np.sqrt(np.minimum(t2, cap) / (t2 + TINY))[:, None]


def _choose_smoothing(residuals: Array) -> float:
    """Smooth harder for as long as that lowers the noise of the MEWMA by a fifth."""

    def noise(smoothing: float) -> float:
        means = ewma(residuals, smoothing, np.zeros(len(residuals), dtype=bool), 0.0)
        return float(np.median(row_dot(means, means)))

    for smoothing, harder in pairwise(_SMOOTHINGS):
        if harder * len(residuals) < _FEWEST_MEANS or noise(harder) > 0.8 * noise(smoothing):
            return smoothing
    return _SMOOTHINGS[-1]
