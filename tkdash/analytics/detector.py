"""A fitted model of normal operation, and the one path by which rows are scored."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tkdash.analytics.arrays import Array, Mask, chunks, row_dot
from tkdash.analytics.dynamics import Dynamics, pair_with_previous
from tkdash.analytics.envelope import Envelope
from tkdash.analytics.health import HealthIndex
from tkdash.analytics.kernels import Kernel
from tkdash.analytics.parallel import each
from tkdash.analytics.projection import Projected, Projection
from tkdash.analytics.quality import QualityModel
from tkdash.analytics.scaling import Scaling, fill_missing

# This many times over its limit, Ty² need not last to put quality at risk.
_AT_ONCE = 2
# Several charts share the false alarms of one row, so each gets this margin.
_ALONE = 1.5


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
    margins: Array
    missing: NDArray[np.intp]


class Evidence(NamedTuple):
    """What rows show without any memory of earlier ones, bar the row before."""

    statistics: Array
    predicted: Array
    missing: NDArray[np.intp]
    distance: Array
    errors: Array
    guards: Array
    excursion: Array


class Calibration(Struct, frozen=True):
    """What the calibrated health index needs beside the papers' model."""

    dynamics: Dynamics
    relations: Projection | None
    """KPCA with many components, whose residual sees broken nonlinear relations."""
    index: HealthIndex
    envelope: Envelope


class Detector(Struct, frozen=True):
    scaling: Scaling
    quality: QualityModel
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
        known = self.scaling.standardise(readings)
        pairs = pair_with_previous(known, restart, memory.last_row)
        pieces = each(lambda chunk: self.examine(pairs[chunk]), chunks(len(pairs)))
        seen = Evidence(*map(np.concatenate, zip(*pieces, strict=True)))
        statistics, predicted, missing = seen.statistics, seen.predicted, seen.missing
        no_data = too_many_missing(missing, known.shape[1])

        if self.calibration is None:
            health = (statistics / self.limits).max(axis=1)
            off_quality = statistics[:, 0] > self.limits[0]
        else:
            index = self.calibration.index
            health, off_quality, means = index.evaluate(
                seen.errors, seen.guards, restart, memory.means
            )
            at_once = np.where(np.isnan(seen.guards[:, 0]), 1, _AT_ONCE)
            off_quality |= statistics[:, 0] > at_once * self.limits[0]
            health, memory = np.maximum(health, seen.excursion), Memory(known[-1], means)
            # A row with none before it has no dynamics to show, so the charts must speak for it.
            alone = np.isnan(pairs[:, known.shape[1] :]).all(axis=1)
            ratios = seen.guards[alone, : len(self.limits)] / self.limits
            health[alone] = np.fmax(health[alone], ratios.max(axis=1) / _ALONE)

        predicted = self.quality.scaling.restore(predicted)
        off_specification = self.quality.off_specification(predicted)
        health, off_quality = (
            np.maximum(health, off_specification),
            off_quality | (off_specification > 0),
        )
        verdict = np.where(
            health > 1, self._kind_of_fault(seen.distance, off_quality), Verdict.NORMAL
        )
        verdict[no_data] = Verdict.NO_DATA
        statistics[no_data] = health[no_data] = predicted[no_data] = np.nan
        margins = self.quality.margins(statistics[:, -1] / self.limits[-1])
        return Scored(
            statistics, health, verdict.astype(np.int8), predicted, margins, missing
        ), memory

    def project(self, readings: Array) -> Projected:
        rows = self.standardise(readings)[1]
        return self.projection.apply(self.kernel.values(rows), self.kernel.diagonal(rows))

    def standardise(self, readings: Array) -> tuple[Array, Array]:
        """The rows with NaN for missing readings, and with those filled in."""
        known = self.scaling.standardise(readings)
        rows = known.copy()
        fill_missing(rows, np.isnan(known), self.precision)
        return known, rows

    def examine(self, pairs: Array) -> Evidence:
        rows = pairs[:, : len(self.precision)].copy()
        missing = np.isnan(rows)
        fill_missing(rows, missing, self.precision)
        values, diagonal = self.kernel.values(rows), self.kernel.diagonal(rows)
        _, statistics, predicted = self.projection.apply(values, diagonal)
        static = (statistics, predicted, missing.sum(axis=1), row_dot(rows, rows))
        if self.calibration is None:
            return Evidence(*static, *np.empty((3, 0)))

        guards = statistics.copy()
        if self.calibration.relations is not None:
            residual = self.calibration.relations.apply(values, diagonal).statistics[:, -1]
            guards = np.column_stack([guards, residual])
        # An estimate obeys only the linear relations, and would mislead the guards as drift does.
        guards[missing.any(axis=1) | self.calibration.envelope.has_drifted_out(rows)] = np.nan
        excursion = self.calibration.envelope.excursions(pairs).max(axis=1)
        return Evidence(*static, self.calibration.dynamics.errors(pairs), guards, excursion)

    def _kind_of_fault(self, distance: Array, off_quality: Mask) -> NDArray[np.int_]:
        kind = np.full(len(distance), Verdict.PROCESS)
        if self.quality.margin.size:
            # Far out, a Gaussian kernel falls to 0 and Ty² with it, so a low Ty² proves nothing.
            kind[distance > self.reach] = Verdict.UNKNOWN
            kind[off_quality] = Verdict.QUALITY
        return kind


def too_many_missing(missing: NDArray[np.intp], tags: int) -> Mask:
    return 2 * missing > tags
