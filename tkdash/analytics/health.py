"""One index for a whole model, scaled so that its limit is 1.

Three parts watch the one-step prediction errors: their size (a jump), their
running mean (a lasting shift) and their running size (changed dynamics). These
errors are nearly independent in time, so a quantile calibrates them well.
The static statistics wander with the slow tags, and a short history understates
how far. They are guards, which count once they stay at three times their quantile.
"""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy.linalg import lapack

from tkdash.analytics.arrays import Array, Mask, row_dot
from tkdash.analytics.limits import calibrated_limit
from tkdash.analytics.moments import BLOCKS

_SMOOTHING = 0.2
_GUARD_MARGIN = 3.0
_ERROR_PARTS = 3
_TINY = 1e-12


class Smoother(Struct, frozen=True):
    """Running means of capped inputs. The caps let an alarm clear soon after a large fault."""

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
        inputs = np.column_stack([
            errors * np.sqrt(capped / (energy + _TINY))[:, None],
            capped - self.usual_energy,
            np.log(bounded / self.usual_guards),
        ])  # fmt: skip
        means = running_mean(inputs, restart, memory)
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
    usual_energy, high_energy = np.quantile(row_dot(errors, errors)[typical], [0.5, 0.95])
    usual_guards, high_guards = np.quantile(guards[typical], [0.5, 0.95], axis=0) + _TINY
    no_wander = np.empty((errors.shape[1], 0))
    smoother = Smoother(
        float(usual_energy), float(2 * high_energy), usual_guards, 20 * high_guards, no_wander
    )
    parts = smoother.parts(errors, guards, restart, 0.0)[0][typical]
    limits = calibrated_limit(parts, confidence) + _TINY
    largest = (parts / limits)[:, :_ERROR_PARTS].max(axis=1)
    limits[:_ERROR_PARTS] *= max(float(calibrated_limit(largest, confidence)), 1.0)
    limits[_ERROR_PARTS:] *= _GUARD_MARGIN
    wander = _wander(errors[typical], smoother.energy_cap)
    return HealthIndex(replace(smoother, wander=wander), limits)


def _wander(errors: Array, energy_cap: float) -> Array:
    """V, such that I - V Vᵀ inverts I plus the scatter of the errors' block means."""
    scales = np.sqrt(np.minimum(energy_cap / (row_dot(errors, errors) + _TINY), 1))
    means = np.array(
        [block.mean(axis=0) for block in np.array_split(errors * scales[:, None], BLOCKS)]
    )
    _, spreads, directions = np.linalg.svd(means, full_matrices=False)
    return np.asarray(directions.T * spreads / np.sqrt(1 + spreads**2))


def running_mean(values: Array, restart: Mask, memory: Array | float) -> Array:
    """Exponentially weighted means that carry on from `memory`, and from 0 at each restart."""
    # m[t] - kept[t] m[t-1] = smoothing x[t] is a bidiagonal system.
    kept = np.where(restart, 0.0, 1 - _SMOOTHING)
    bands = np.vstack([np.ones(len(kept)), -np.roll(kept, -1)])
    weighted = np.asfortranarray(_SMOOTHING * values)
    weighted[0] += kept[0] * memory
    means: Array = lapack.dtbtrs(bands, weighted, uplo="L", diag="U", overwrite_b=True)[0]
    return means
