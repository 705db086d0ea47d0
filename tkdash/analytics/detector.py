"""One mode's model of normal operation, and what it finds in consecutive rows."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes, Mask, chunks, product, row_dot
from tkdash.analytics.evidence import Signal, View
from tkdash.analytics.evidence.charts import MARGIN, Charts, Formula
from tkdash.analytics.evidence.constants import Constants
from tkdash.analytics.evidence.dynamics import Dynamics
from tkdash.analytics.evidence.ranges import Ranges
from tkdash.analytics.evidence.shifts import Shifts
from tkdash.analytics.evidence.specification import Specification
from tkdash.analytics.following import Following
from tkdash.analytics.memory import Memories, Periods
from tkdash.analytics.methods.kernels import Kernel
from tkdash.analytics.methods.projection import Projected, Projection, side_by_side
from tkdash.analytics.normal import Normal
from tkdash.analytics.parallel import each
from tkdash.analytics.quality.lab import Timing
from tkdash.analytics.quality.prediction import Prediction, Quality

Evidence = Dynamics | Shifts | Charts | Ranges | Constants | Specification | Formula

_REFINEMENTS = 8


class Findings(NamedTuple):
    ratios: Array
    """Rows x `Detector.signals`, each against its limit."""
    statistics: Array
    """The charts, with what has been followed taken out."""
    raw: Array
    """Where quality is predicted, the charts of the rows as they were read."""
    prediction: Prediction
    remoteness: Array
    """Over 1 where a row is too far out for quality to be vouched for."""
    learned: Mask
    """The rows that are like a false alarm which has been learned."""
    counted: Mask
    offsets: Array | None
    periods: Periods | None
    levels: Array


class Detector(Struct, frozen=True, dict=True):
    normal: Normal
    kernel: Kernel
    projection: Projection
    limits: Array
    relations: Projection | None
    """KPCA with many components, whose residual sees broken nonlinear relations among few tags."""
    quality: Quality
    reach: float
    """The squared distance from the centre beyond which quality is not vouched for."""
    evidence: list[Evidence]
    following: Following | None
    """None under the papers' limits."""
    false_alarms: Array
    """Standardised rows that a person has vouched for, and that would alarm all the same."""
    edge: float
    """The squared Mahalanobis distance that 99% of the training rows stay within."""

    @cached_property
    def signals(self) -> Codes:
        return np.array([signal for each in self.evidence for signal in each.signals])

    @cached_property
    def is_set_limit(self) -> Mask:
        """For each signal, whether it is a limit that a person has set."""
        return np.isin(self.signals, [Signal.SPECIFICATION, Signal.QUALITY])

    @cached_property
    def is_raised(self) -> Mask:
        """Whether its limit follows the noise. Steps and trends have limits of their own."""
        return ~self.is_set_limit & ~np.isin(self.signals, [Signal.STEP, Signal.TREND])

    def evidence_of[Kind](self, kind: type[Kind]) -> Kind | None:
        return next((each for each in self.evidence if isinstance(each, kind)), None)

    def examine(
        self,
        inputs: Array,
        follows: Mask,
        counted: Mask,
        restart: Mask,
        timing: Timing,
        memories: Memories,
    ) -> Findings:
        """`follows` marks the rows that come one usual step after the row before."""
        normal, tags, memory = self.normal, len(self.normal.low), memories["detector"]
        pairs = np.empty((len(inputs), 2 * tags), order="F")
        known = normal.scaling.standardise(inputs[:, :tags], out=pairs[:, :tags])
        pairs[0, tags:], pairs[1:, tags:] = memory.get("row", np.nan), known[:-1]
        pairs[~follows, tags:], memory["row"] = np.nan, known[-1].copy()
        rows = normal.filled(known, missing := np.isnan(known))

        learned = self._is_learned(rows)
        counted = counted & ~learned
        restart = restart | np.append(not memory.get("counted", True), ~counted[:-1]) & counted
        memory["counted"] = counted[-1:].copy()

        periods, levels, offsets, given = None, rows[:0], None, rows
        if self.following is not None:
            periods = Periods(memories["following"], self.following.period, counted)
            given = normal.within_context(rows)
            levels = self.following.levels(periods, given)
            offsets = self.following.offsets(periods, levels, given, normal)
            if given is not rows:
                offsets = rows - given + (0 if offsets is None else offsets)
        followed = rows
        if offsets is not None:
            pairs = pairs - np.hstack([offsets, offsets])
            followed = normal.filled(pairs[:, :tags], missing)

        transient = self.quality.transient(rows, timing, memories)
        statistics, predicted = self._statistics(followed, transient)
        if offsets is not None:
            followed = self._rather_as_read(statistics, followed, given, transient)
        charts = raw = statistics[:, : len(self.limits)].copy("F")
        if predicted.size and offsets is not None:
            _, raw, predicted = self.project(rows, transient)
        prediction = self.quality.corrected(predicted, timing, memories)
        if self.following is not None:
            self._estimate_unknown(statistics, followed, missing, transient)

        view = View(
            normal, inputs, given, pairs, statistics, prediction.values, timing, counted, restart
        )
        work = [(evidence, memories[type(evidence).__name__]) for evidence in self.evidence]
        ratios = each(lambda job: job[0].weigh(view, job[1]), work, worthwhile=rows.size > 20_000)
        remoteness = row_dot(rows, rows) / self.reach if predicted.size else np.empty(0)
        return Findings(
            np.concatenate([each.T for each in ratios]).T,
            charts,
            raw,
            prediction,
            remoteness,
            learned,
            counted,
            offsets,
            periods,
            levels,
        )

    def project(self, rows: Array, transient: Array | None = None) -> Projected:
        """Standardised rows without gaps. Without a transient, each as if it had stood for long."""
        lagging = np.zeros((len(rows), 1)) if transient is None else transient

        def apply(at: slice) -> Projected:
            values = self.kernel.values(rows[at])
            static = self.projection.apply(values, self.kernel.diagonal(rows[at]))
            return self.quality.amended(static, values, rows[at], lagging[at])

        parts = each(apply, chunks(max(len(rows), 1)))
        return Projected(*map(np.concatenate, zip(*parts, strict=True)))

    def _statistics(self, rows: Array, transient: Array) -> tuple[Array, Array]:
        """The charts with any residual of the relations, and the predictions."""
        matrix, places = self._projections
        statistics = np.empty((len(rows), len(self.limits) + len(places) - 1), order="F")
        predicted = np.empty((len(rows), len(self.quality.margin)))

        def fill(at: slice) -> None:
            values, diagonal = self.kernel.values(rows[at]), self.kernel.diagonal(rows[at])
            products = product(values, matrix)
            static = self.projection.finish(products[:, places[0]], diagonal)
            _, charts, predicted[at] = self.quality.amended(static, values, rows[at], transient[at])
            statistics[at, : len(self.limits)] = charts
            if self.relations is not None:
                related = self.relations.finish(products[:, places[1]], diagonal)
                statistics[at, -1] = related.statistics[:, -1]

        each(fill, chunks(len(rows)))
        return statistics, predicted

    def _rather_as_read(
        self, statistics: Array, followed: Array, rows: Array, transient: Array
    ) -> Array:
        """Where normal operation is curved or has two states, its mean is no normal row.

        So a row that fits the charts better as it was read is charted as it was read.
        """
        charts = self.evidence_of(Charts)
        assert charts is not None
        limits = charts.usual * charts.limits / MARGIN
        misfit = (statistics / limits).max(axis=1)
        if not (at := np.flatnonzero((misfit > 1) & (followed != rows).any(axis=1))).size:
            return followed
        as_read = self._statistics(rows[at], transient[at])[0]
        better = (as_read / limits).max(axis=1) < misfit[at]
        followed = followed.copy()
        statistics[at[better]], followed[at[better]] = as_read[better], rows[at[better]]
        return followed

    def _estimate_unknown(
        self, statistics: Array, rows: Array, missing: Mask, transient: Array
    ) -> None:
        """Judge the other tags alone where one is missing, or has drifted out of the known range.

        A linear estimate would break the curved relations, so it is moved on to where they hold.
        """
        normal = self.normal
        if normal.drifting.any():
            missing = missing | normal.drifting & (normal.beyond_range(rows) != 0)
        if not (at := np.flatnonzero(missing.any(axis=1))).size:
            return
        rows, missing = normal.filled(rows[at], missing[at]), missing[at]
        if self.relations is not None:
            for part in chunks(len(rows), size=256):
                for _ in range(_REFINEMENTS):
                    slope, curvature = self.relations.residual_shape(self.kernel, rows[part])
                    step = (slope / curvature).clip(-1, 1) * missing[part]
                    # Rounded, or these steps would blow up the rounding errors of a piece's size.
                    rows[part] -= (step / missing[part].sum(axis=1, keepdims=True)).round(3)
        statistics[at] = self._statistics(rows, transient[at])[0]

    def _is_learned(self, rows: Array) -> Mask:
        if not len(self.false_alarms):
            return np.zeros(len(rows), dtype=bool)
        pulls, own = self.false_alarms @ self.normal.precision, self.normal.distance(rows)
        nearest = own + (row_dot(pulls, self.false_alarms) - 2 * rows @ pulls.T).min(axis=1)
        return nearest < np.minimum(own / 2, 2 * self.edge)

    @cached_property
    def _projections(self) -> tuple[Array, list[Codes]]:
        return side_by_side([self.projection, *([self.relations] if self.relations else [])])
