"""A fitted model of normal operation, and the one path by which rows are scored."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tkdash.analytics.arrays import Array, Mask, row_dot
from tkdash.analytics.dynamics import Dynamics, pair_with_previous
from tkdash.analytics.envelope import Envelope
from tkdash.analytics.health import HealthIndex
from tkdash.analytics.kernels import Kernel
from tkdash.analytics.projection import Projected, Projection
from tkdash.analytics.scaling import Scaling, fill_missing

# This many times over its limit, Ty² need not last to put quality at risk.
_AT_ONCE = 2


class Verdict(IntEnum):
    NORMAL = 0
    PROCESS = 1
    QUALITY = 2
    UNKNOWN = 3
    NO_DATA = 4


class Memory(NamedTuple):
    """What one piece of a stream hands to the next."""

    last_row: Array
    means: Array | float


class Scored(NamedTuple):
    statistics: Array
    health: Array
    verdict: NDArray[np.int8]
    predicted: Array
    missing: NDArray[np.intp]


class Calibration(Struct, frozen=True):
    """What the calibrated health index needs beside the papers' model."""

    dynamics: Dynamics
    relations: Projection | None
    """KPCA with many components, whose residual sees broken nonlinear relations."""
    index: HealthIndex
    envelope: Envelope


class Detector(Struct, frozen=True):
    scaling: Scaling
    quality_scaling: Scaling
    precision: Array
    kernel: Kernel
    projection: Projection
    limits: Array
    reach: float
    """The squared distance from the centre beyond which quality is not vouched for."""
    calibration: Calibration | None
    """None under the papers' limits, where health is the worst chart over its limit."""

    def fresh_memory(self) -> Memory:
        return Memory(np.full(len(self.precision), np.nan), 0.0)

    def score(self, readings: Array, restart: Mask, memory: Memory) -> tuple[Scored, Memory]:
        """Score consecutive rows. `restart` marks those that follow a gap."""
        known, rows, missing = self.standardise(readings)
        values, diagonal = self.kernel.values(rows), self.kernel.diagonal(rows)
        _, statistics, predicted = self.projection.apply(values, diagonal)
        no_data = too_many_missing(missing, rows.shape[1])

        if self.calibration is None:
            health = (statistics / self.limits).max(axis=1)
            off_quality = statistics[:, 0] > self.limits[0]
        else:
            guards = statistics.copy()
            if self.calibration.relations is not None:
                residual = self.calibration.relations.apply(values, diagonal).statistics[:, -1]
                guards = np.column_stack([guards, residual])
            # An estimated reading obeys only the linear relations, which would mislead the guards.
            guards[missing > 0] = np.nan
            pairs = pair_with_previous(known, restart, memory.last_row)
            errors = self.calibration.dynamics.errors(pairs)
            health, off_quality, means = self.calibration.index.evaluate(
                errors, guards, restart, memory.means
            )
            off_quality |= statistics[:, 0] > np.where(missing, 1, _AT_ONCE) * self.limits[0]
            health = np.maximum(health, self.calibration.envelope.excursions(pairs).max(axis=1))
            memory = Memory(known[-1], means)

        verdict = np.where(health > 1, self._kind_of_fault(rows, off_quality), Verdict.NORMAL)
        verdict[no_data] = Verdict.NO_DATA
        predicted = self.quality_scaling.restore(predicted)
        statistics[no_data] = health[no_data] = predicted[no_data] = np.nan
        return Scored(statistics, health, verdict.astype(np.int8), predicted, missing), memory

    def project(self, readings: Array) -> Projected:
        rows = self.standardise(readings)[1]
        return self.projection.apply(self.kernel.values(rows), self.kernel.diagonal(rows))

    def contributions(self, readings: Array, health: Array) -> Array:
        """Each tag's part in the health of consecutive rows; the leading tag's equals the health.

        Tags rank by how much of the Mahalanobis distance goes when each alone is
        reconstructed, or by their excursions where one of those sets the health.
        """
        known, rows, _ = self.standardise(readings)
        gains = (rows @ self.precision) ** 2 / np.diag(self.precision)
        shares: Array = gains * (health / (gains.max(axis=1) + 1e-300))[:, None]
        if self.calibration is not None:
            pairs = pair_with_previous(known, np.arange(len(rows)) == 0, known[:1])
            excursions = self.calibration.envelope.excursions(pairs)
            leading = excursions.max(axis=1) == health
            shares[leading] = excursions[leading]
        return shares

    def standardise(self, readings: Array) -> tuple[Array, Array, NDArray[np.intp]]:
        """The rows with NaN, the rows filled in, and how many readings each lacks."""
        known = self.scaling.standardise(readings)
        missing = np.isnan(known)
        rows = known.copy()
        fill_missing(rows, missing, self.precision)
        return known, rows, missing.sum(axis=1)

    def _kind_of_fault(self, rows: Array, off_quality: Mask) -> NDArray[np.int_]:
        kind = np.full(len(rows), Verdict.PROCESS)
        if self.quality_scaling.mean.size:
            # Far out, a Gaussian kernel falls to 0 and Ty² with it, so a low Ty² proves nothing.
            kind[row_dot(rows, rows) > self.reach] = Verdict.UNKNOWN
            kind[off_quality] = Verdict.QUALITY
        return kind


def too_many_missing(missing: NDArray[np.intp], tags: int) -> Mask:
    return 2 * missing > tags
