"""One index for a whole model, scaled so that its limit is 1.

Three parts watch the one-step prediction errors: their size (a jump), their
running mean (a lasting shift) and their running size (changed dynamics). These
errors are nearly independent in time, so a quantile calibrates them well.
The static statistics wander with the slow tags, and a short history understates
how far. They are guards, which count once they stay at three times their quantile.
"""

from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy.linalg import lapack

from tkdash.analytics.arrays import Array, Mask, row_dot
from tkdash.analytics.limits import calibrated_limit, calibrated_limits
from tkdash.analytics.moments import BLOCKS

_SMOOTHINGS = (0.4, 0.25, 0.15)
# Calibration needs this many smoothed values that are independent of each other.
_FEWEST_MEANS = 50
_SMOOTHING_ROWS = 10_000
_GUARD_MARGIN = 3.0
_ERROR_PARTS = 3
_TINY = 1e-12


class Smoother(Struct, frozen=True):
    """Running means of capped inputs. The caps let an alarm clear soon after a large fault."""

    smoothing: float
    usual_energy: float
    energy_cap: float
    usual_guards: Array
    guard_caps: Array
    wander: Array
    """The directions in which normal errors drift, and so count less toward a shift."""

    def parts(
        self, errors: Array, guards: Array, restart: Mask, memory: Array | float
    ) -> tuple[Array, Array]:
        """The unscaled parts of the index, and the memory to carry on from. A NaN guard is idle."""
        tags = errors.shape[1]
        energy = row_dot(errors, errors)
        capped = np.minimum(energy, self.energy_cap)
        bounded = np.fmin(np.fmax(guards, self.usual_guards), self.guard_caps)
        inputs = np.empty((len(errors), tags + 1 + guards.shape[1]), order="F")
        inputs[:, :tags] = _capped(errors, energy, self.energy_cap)
        inputs[:, tags] = capped - self.usual_energy
        inputs[:, tags + 1 :] = np.log(bounded / self.usual_guards)
        means = running_mean(inputs, self.smoothing, restart, memory)
        drift = means[:, :tags] @ self.wander
        shift = row_dot(means[:, :tags], means[:, :tags]) - row_dot(drift, drift)
        spread = self.usual_energy + means[:, tags]
        return np.column_stack([energy, shift, spread, np.exp(means[:, tags + 1 :])]), means[-1]


class HealthIndex(Struct, frozen=True):
    smoother: Smoother
    limits: Array

    def evaluate(
        self, errors: Array, guards: Array, restart: Mask, memory: Array | float
    ) -> tuple[Array, Mask, Array]:
        """The index, where the first guard's running mean is over its quantile, and the memory."""
        parts, memory = self.smoother.parts(errors, guards, restart, memory)
        parts /= self.limits
        return parts.max(axis=1), parts[:, _ERROR_PARTS] * _GUARD_MARGIN > 1, memory


def calibrate_health(
    errors: Array, guards: Array, restart: Mask, typical: Mask, confidence: float
) -> HealthIndex:
    """Set the limits from held-out errors and statistics, on the `typical` rows."""
    energy = row_dot(errors, errors)
    usual_energy, high_energy = np.quantile(energy[typical], [0.5, 0.95])
    usual_guards, high_guards = np.quantile(guards[typical], [0.5, 0.95], axis=0) + _TINY
    no_wander = np.empty((errors.shape[1], 0))
    cap = float(2 * high_energy)
    capped = _capped(errors, energy, cap)
    smoothing = _choose_smoothing(capped[typical][-_SMOOTHING_ROWS:])
    smoother = Smoother(
        smoothing, float(usual_energy), cap, usual_guards, 20 * high_guards, no_wander
    )
    parts = smoother.parts(errors, guards, restart, 0.0)[0][typical]
    limits = calibrated_limits(parts, confidence) + _TINY
    largest = (parts / limits)[:, :_ERROR_PARTS].max(axis=1)
    limits[:_ERROR_PARTS] *= max(calibrated_limit(largest, confidence), 1.0)
    limits[_ERROR_PARTS:] *= _GUARD_MARGIN
    return HealthIndex(replace(smoother, wander=_wander(capped[typical])), limits)


def _capped(errors: Array, energy: Array, cap: float) -> Array:
    """Each row shrunk to a squared length of at most `cap`."""
    return np.asarray(errors * np.sqrt(np.minimum(energy, cap) / (energy + _TINY))[:, None])


def _choose_smoothing(errors: Array) -> float:
    """Smooth harder for as long as that lowers the noise of the running mean by a fifth."""

    def noise(smoothing: float) -> float:
        means = running_mean(errors, smoothing, np.zeros(len(errors), dtype=bool), 0.0)
        return float(np.median(row_dot(means, means)))

    for smoothing, harder in pairwise(_SMOOTHINGS):
        if harder * len(errors) < _FEWEST_MEANS or noise(harder) > 0.8 * noise(smoothing):
            return smoothing
    return _SMOOTHINGS[-1]


def _wander(errors: Array) -> Array:
    """V, such that I - V Vᵀ inverts I plus the scatter of the errors' block means."""
    means = np.array([block.mean(axis=0) for block in np.array_split(errors, BLOCKS)])
    _, spreads, directions = np.linalg.svd(means, full_matrices=False)
    return np.asarray(directions.T * spreads / np.sqrt(1 + spreads**2))


def running_mean(values: Array, smoothing: float, restart: Mask, memory: Array | float) -> Array:
    """Exponentially weighted means that carry on from `memory`, and from 0 at each restart."""
    # m[t] - kept[t] m[t-1] = smoothing x[t] is a bidiagonal system.
    kept = np.where(restart, 0.0, 1 - smoothing)
    bands = np.ones((2, len(kept)), order="F")
    bands[1, :-1] = -kept[1:]
    weighted = np.multiply(smoothing, values, order="F")
    weighted[0] += kept[0] * memory
    means: Array = lapack.dtbtrs(bands, weighted, uplo="L", diag="U", overwrite_b=True)[0]
    return means
