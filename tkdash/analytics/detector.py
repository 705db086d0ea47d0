"""A fitted model of normal operation, and the one path by which rows are scored."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tkdash.analytics.arrays import CHUNK_ROWS, Array, Codes, Mask, chunks, product, row_dot
from tkdash.analytics.dynamics import Dynamics, pair_with_previous
from tkdash.analytics.envelope import Envelope
from tkdash.analytics.health import HealthIndex
from tkdash.analytics.kernels import Kernel
from tkdash.analytics.parallel import WORKERS, each
from tkdash.analytics.projection import Projected, Projection, side_by_side
from tkdash.analytics.quality import QualityModel
from tkdash.analytics.scaling import Scaling, fill_missing

# This many times over its limit, Ty² need not last to put quality at risk.
_AT_ONCE = 2
# Several charts share the false alarms of one row, so each gets this margin.
_ALONE = 1.5
# A running mean forgets its start, to rounding, within this many rows. Long input is therefore
# scored in spans on all cores, each with a run-up.
_FORGOTTEN_AFTER = 256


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


class Detector(Struct, frozen=True, dict=True):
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
        if len(readings) <= CHUNK_ROWS:
            return self._score_chunk(readings, restart, memory)

        def score_span(span: slice) -> tuple[Scored, Memory]:
            carried, pieces = memory, []
            if span.start:
                run_up = slice(span.start - _FORGOTTEN_AFTER, span.start)
                carried = self._score_chunk(readings[run_up], restart[run_up], memory)[1]
            for rows in chunks(span.stop, span.start):
                piece, carried = self._score_chunk(readings[rows], restart[rows], carried)
                pieces.append(piece)
            return _joined(pieces), carried

        size = max(-(-len(readings) // (2 * WORKERS)), 4 * _FORGOTTEN_AFTER)
        pieces, memories = zip(*each(score_span, chunks(len(readings), size=size)), strict=True)
        return _joined(pieces), memories[-1]

    def _score_chunk(self, readings: Array, restart: Mask, memory: Memory) -> tuple[Scored, Memory]:
        known = self.scaling.standardise(readings)
        pairs = pair_with_previous(known, restart, memory.last_row)
        seen = self.examine(pairs)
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
            if (alone := np.isnan(pairs[:, known.shape[1] :]).all(axis=1)).any():
                ratios = seen.guards[alone, : len(self.limits)] / self.limits
                health[alone] = np.fmax(health[alone], ratios.max(axis=1) / _ALONE)

        margins = predicted
        if predicted.size:
            predicted = self.quality.scaling.restore(predicted)
            margins = self.quality.margins(statistics[:, -1] / self.limits[-1])
            off_specification = self.quality.off_specification(predicted)
            health = np.maximum(health, off_specification)
            off_quality |= off_specification > 0
        verdict = self._verdicts(health > 1, seen.distance, off_quality)
        if no_data.any():
            verdict[no_data] = Verdict.NO_DATA
            statistics[no_data] = health[no_data] = predicted[no_data] = margins[no_data] = np.nan
        return Scored(statistics, health, verdict, predicted, margins, missing), memory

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
        rows = pairs[:, : len(self.precision)].copy("F")
        missing = np.isnan(rows)
        fill_missing(rows, missing, self.precision)
        (matrix, places), diagonal = self._projections, self.kernel.diagonal(rows)
        products = product(self.kernel.values(rows), matrix)
        _, statistics, predicted = self.projection.finish(products[:, places[0]], diagonal)
        static = (statistics, predicted, missing.sum(axis=1), row_dot(rows, rows))
        if self.calibration is None:
            return Evidence(*static, *np.empty((3, 0)))

        guards = statistics.copy()
        if self.calibration.relations is not None:
            related = self.calibration.relations.finish(products[:, places[1]], diagonal)
            guards = np.hstack([guards, related.statistics[:, -1:]])
        # An estimate obeys only the linear relations, and would mislead the guards as drift does.
        guards[missing.any(axis=1) | self.calibration.envelope.has_drifted_out(rows)] = np.nan
        excursion = self.calibration.envelope.excursions(pairs).max(axis=1)
        return Evidence(*static, self.calibration.dynamics.errors(pairs), guards, excursion)

    @cached_property
    def _projections(self) -> tuple[Array, list[Codes]]:
        relations = self.calibration and self.calibration.relations
        return side_by_side([self.projection, *([relations] if relations else [])])

    def _verdicts(self, alarm: Mask, distance: Array, off_quality: Mask) -> NDArray[np.int8]:
        verdict = alarm * np.int8(Verdict.PROCESS)
        if self.quality.margin.size:
            # Far out, a Gaussian kernel falls to 0 and Ty² with it, so a low Ty² proves nothing.
            verdict[alarm & (distance > self.reach)] = Verdict.UNKNOWN
            verdict[alarm & off_quality] = Verdict.QUALITY
        return verdict


def _joined(pieces: Sequence[Scored]) -> Scored:
    return Scored(*map(np.concatenate, zip(*pieces, strict=True)))


def too_many_missing(missing: NDArray[np.intp], tags: int) -> Mask:
    return 2 * missing > tags
