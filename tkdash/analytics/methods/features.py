"""Training rows seen through one basis: their sums, and their statistics under a fit."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tkdash.analytics.arrays import Array, Codes, Mask, chunks
from tkdash.analytics.methods.kernels import Basis
from tkdash.analytics.methods.projection import (
    Projected,
    Projection,
    Subspaces,
    principal_components,
)
from tkdash.analytics.moments import Folds, spread_out, sum_in_blocks
from tkdash.analytics.parallel import each
from tkdash.analytics.settings import Settings
from tkdash.analytics.training_rows import TrainingRows
from tkdash.progress import Progress

MOST_RELATIONS = 60

Fits = list[Subspaces]
"""From all rows, and then without each block of time."""

Piece = tuple[slice, Projection]
"""A block of time, and the projection for its rows."""


@dataclass(frozen=True)
class Features:
    training: TrainingRows
    basis: Basis
    progress: Progress
    settings: Settings
    components: int | None = None
    """A, where an earlier fit has chosen it."""

    @property
    def room(self) -> int:
        """The most components that leave a direction for the residual, and rows for each spread."""
        return min(self.basis.size - 1, self.measured.whole.count // 4)

    @cached_property
    def learned(self) -> Mask:
        """The rows behind `measured`. The papers' limits are for exactly the rows given."""
        rows = self.training.measured
        return rows if self.settings.limits == "formula" else spread_out(rows)

    @cached_property
    def measured(self) -> Folds:
        """Sums of [features | quality] over the rows that have quality."""
        return self._sum(self.training.sampled, self.training.quality, self.learned)

    @cached_property
    def every_row(self) -> Folds:
        """Sums that start with the features, whether or not a row has quality."""
        measured = self.training.measured
        if measured.all() and self.training.sampled is self.training.rows:
            return self.measured
        sample = spread_out(np.ones_like(measured))
        return self._sum(self.training.rows, self.training.quality[:, :0], sample)

    @cached_property
    def principal(self) -> Fits:
        """The principal components of `every_row`."""
        size, count = self.basis.size, max(self.settings.components or 0, MOST_RELATIONS)
        return each(
            lambda fit: principal_components(fit.scatter()[:size, :size], count),
            self.every_row.fits,
        )

    def project(
        self, rows: Array, chosen: Codes, *models: list[Piece]
    ) -> list[tuple[Array, Array]]:
        """The statistics and predictions of the chosen rows, under each model."""
        kernel = self.basis.kernel
        ends = np.unique(
            [0, *(chosen.searchsorted(at.stop) for pieces in models for at, _ in pieces)]
        )

        def apply(chunk: slice) -> list[Projected]:
            self.progress(0.6 + 0.3 * chunk.stop / len(chosen), "Checking on held-out time")
            part, first = rows[chosen[chunk]], chosen[chunk.start]
            values, diagonal = kernel.values(part), kernel.diagonal(part)
            own = (next(p for at, p in pieces if first < at.stop) for pieces in models)
            return [projection.apply(values, diagonal) for projection in own]

        tasks = [chunk for start, stop in pairwise(ends) for chunk in chunks(stop, start)]
        return [
            (np.vstack([p.statistics for p in parts]), np.vstack([p.predicted for p in parts]))
            for parts in zip(*each(apply, tasks), strict=True)
        ]

    def _sum(self, rows: Array, quality: Array, usable: Mask) -> Folds:
        def vectors(part: Codes) -> Array:
            self.progress(0.15 + 0.4 * part.max(initial=0) / len(rows), "Learning normal operation")
            features = self.basis.features(rows[part])
            return np.hstack([features, quality[part]]) if quality.size else features

        return sum_in_blocks(vectors, usable)
