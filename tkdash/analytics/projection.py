"""A fitted model, folded into one matrix that acts on kernel values."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, row_dot
from tkdash.analytics.kernels import Basis
from tkdash.analytics.moments import Moments
from tkdash.analytics.subspaces import Subspaces


class Projected(NamedTuple):
    scores: Array
    """Of unit variance over the training rows."""
    statistics: Array
    """A T² per subspace, then the squared residual."""
    predicted: Array


class Projection(Struct, frozen=True):
    matrix: Array
    """Kernel values to [scores | features · loadings | features · mean]."""
    offset: Array
    overlap: Array
    """PᵀP."""
    membership: Array
    """Scores x subspaces: 1 where the score belongs to the subspace."""
    quality_loadings: Array
    quality_mean: Array
    noise: float
    """The residual that rounding alone can produce."""

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(int(size) for size in self.membership.sum(axis=0))

    def apply(self, values: Array, diagonal: Array) -> Projected:
        """Project rows, given their kernel values k(x, landmarks) and k(x, x)."""
        folded = values @ self.matrix
        folded -= self.offset
        count = len(self.overlap)
        scores, along_loadings = folded[:, :count], folded[:, count:-1]

        # Equation (8). Starting from k(x, x) counts what lies outside the landmarks' span.
        centred_norm = diagonal - 2 * folded[:, -1]
        residual = centred_norm + row_dot(scores, scores @ self.overlap - 2 * along_loadings)
        statistics = np.column_stack(
            [scores**2 @ self.membership, np.maximum(residual, self.noise)]
        )
        return Projected(scores, statistics, scores @ self.quality_loadings + self.quality_mean)


def fold_in(basis: Basis, moments: Moments, subspaces: Subspaces) -> Projection:
    """Fold the basis, the centring and the subspaces. `moments` sums [features | quality]."""
    mean = moments.mean[: basis.size]
    spread = np.sqrt(moments.count - 1)
    loadings = subspaces.loadings / spread
    columns = np.column_stack([subspaces.weights * spread, loadings, mean])
    offset = mean @ columns
    offset[-1] /= 2
    sizes = subspaces.sizes
    return Projection(
        matrix=basis.whitener @ columns,
        offset=offset,
        overlap=loadings.T @ loadings,
        membership=np.repeat(np.eye(len(sizes)), sizes, axis=0),
        quality_loadings=subspaces.quality_loadings.T / spread,
        quality_mean=moments.mean[basis.size :][: len(subspaces.quality_loadings)],
        noise=1e-11 * float(np.trace(moments.outer)) / moments.count,
    )
