"""How far each row lies from what the row before it predicts."""

import numpy as np
from msgspec import Struct
from scipy.ndimage import maximum_filter1d, median_filter

from tkdash.analytics.arrays import Array, Codes, Mask, chunks, product, row_dot
from tkdash.analytics.history import History
from tkdash.analytics.moments import Moments, sum_in_blocks
from tkdash.analytics.parallel import each
from tkdash.analytics.scaling import fill_missing

_RIDGE = 1e-3
# No tag is trusted to be predictable to better than 1% of its standard deviation.
_ERROR_FLOOR = 1e-4
_ONE_OFF_RATIO = 10


class Dynamics(Struct, frozen=True):
    """A ridge regression on one lag, acting on pairs [row | previous row]."""

    mean: Array
    whitener: Array
    precision: Array

    def errors(self, pairs: Array) -> Array:
        """Whitened prediction errors. NaN stands for a reading that is not known."""
        centred = pairs - self.mean
        fill_missing(centred, np.isnan(centred), self.precision)
        return product(centred, self.whitener)


def pair_with_previous(rows: Array, restart: Mask, before: Array) -> Array:
    """[row | previous row], where `before` precedes the first row, and NaN a restart."""
    count, tags = rows.shape
    pairs = np.empty((count, 2 * tags), order="F")
    pairs[:, :tags], pairs[:1, tags:], pairs[1:, tags:] = rows, before, rows[:-1]
    pairs[restart, tags:] = np.nan
    return pairs


def fit_dynamics(history: History, drifting: Mask, checked: Codes) -> tuple[Dynamics, Array, Mask]:
    """The model, and for the checked rows their held-out errors and whether their state recurs.

    A state that the plant was in only once is unknown to the fit that holds it
    out, but known to the final fit. Its held-out errors would inflate the limits.
    """
    rows = history.rows
    folds = sum_in_blocks(lambda part: np.hstack([rows[part], rows[part - 1]]), ~history.restart)
    dynamics, *without = each(lambda fit: _regress(fit, drifting), folds.fits)
    held_out, fitted = np.empty((len(checked), rows.shape[1])), np.empty(len(checked))
    for fold, other in zip(folds.folds, without, strict=True):
        for chunk in chunks(*checked.searchsorted([fold.rows.stop, fold.rows.start])):
            known = history.pairs(checked[chunk])
            held_out[chunk] = other.errors(known)
            errors = dynamics.errors(known)
            fitted[chunk] = row_dot(errors, errors)

    optimism = median_filter((1 + row_dot(held_out, held_out)) / (1 + fitted), size=9)
    one_off = maximum_filter1d(optimism, size=21) > _ONE_OFF_RATIO * np.median(optimism)
    return dynamics, held_out, ~one_off if one_off.mean() < 0.5 else np.ones_like(one_off)


def _regress(moments: Moments, drifting: Mask) -> Dynamics:
    """A drifting tag is expected to stay where it was, and its level predicts nothing else."""
    tags = len(moments.total) // 2
    identity = np.eye(tags)
    covariance = moments.scatter() / max(moments.count, 1)
    previous_precision = np.linalg.inv(covariance[tags:, tags:] + _RIDGE * identity)
    to_errors = np.vstack([identity, -identity * drifting])
    lags = tags + np.flatnonzero(~drifting)
    lag_covariance = covariance[np.ix_(lags, lags)] + _RIDGE * np.eye(len(lags))
    to_errors[lags] -= np.linalg.solve(lag_covariance, covariance[lags] @ to_errors)
    values, vectors = np.linalg.eigh(to_errors.T @ covariance @ to_errors + _ERROR_FLOOR * identity)
    # The symmetric root keeps each column tied to its tag, whichever rows were fitted.
    whitener = to_errors @ (vectors / np.sqrt(values)) @ vectors.T
    precision = whitener @ whitener.T
    precision[tags:, tags:] += previous_precision
    return Dynamics(moments.mean, whitener, precision)
