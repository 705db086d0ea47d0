"""A history seen through one basis: its sums, and its rows under fitted projections."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tkdash.analytics.arrays import Array, Mask, chunks
from tkdash.analytics.history import History
from tkdash.analytics.kernels import Basis
from tkdash.analytics.moments import Folds, sum_in_blocks
from tkdash.analytics.parallel import each
from tkdash.analytics.projection import Projection
from tkdash.progress import Progress


@dataclass(frozen=True)
class FeatureSums:
    history: History
    basis: Basis
    progress: Progress

    @cached_property
    def measured(self) -> Folds:
        """Sums of [features | quality] over the rows that have quality."""
        return self._sum(self.history.sampled, self.history.quality, self.history.measured)

    @cached_property
    def every_row(self) -> Folds:
        """Sums that start with the features, over all rows."""
        measured = self.history.measured
        if measured.all() and self.history.sampled is self.history.rows:
            return self.measured
        return self._sum(self.history.rows, self.history.quality[:, :0], np.ones_like(measured))

    def project(self, rows: Array, pieces: list[tuple[slice, Projection]]) -> tuple[Array, Array]:
        """The statistics and predictions of stretches of rows, each under its own projection."""
        kernel = self.basis.kernel

        def apply(task: tuple[slice, Projection]) -> tuple[Array, Array]:
            chunk, projection = task
            self.progress(0.6 + 0.3 * chunk.stop / len(rows), "Checking on held-out time")
            return projection.apply(kernel.values(rows[chunk]), kernel.diagonal(rows[chunk]))[1:]

        tasks = [(chunk, own) for span, own in pieces for chunk in chunks(span.stop, span.start)]
        statistics, predicted = zip(*each(apply, tasks), strict=True)
        return np.vstack(statistics), np.vstack(predicted)

    def _sum(self, rows: Array, quality: Array, usable: Mask) -> Folds:
        furthest = 0

        def vectors(part: slice) -> Array:
            nonlocal furthest
            furthest += part.stop - part.start
            self.progress(0.15 + 0.4 * furthest / len(rows), "Learning normal operation")
            features = self.basis.features(rows[part])
            return np.hstack([features, quality[part]]) if quality.size else features

        return sum_in_blocks(vectors, usable)
