"""Subspaces of the features, folded into one matrix that acts on kernel values."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes, row_dot
from tkdash.analytics.methods.kernels import Basis, Kernel
from tkdash.analytics.moments import Moments

MOST_CURVED_TAGS = 16
"""With more tags, the components hold little curvature, and the centre speaks for every row."""


@dataclass(frozen=True)
class Subspaces:
    """Scores T = Φ R, with Φ ≈ T Pᵀ and Y ≈ T Qᵀ. `sizes` splits T into the charts' subspaces."""

    weights: Array  # R
    loadings: Array  # P
    quality_loadings: Array  # Q
    sizes: tuple[int, ...]

    def keep_last(self, count: int) -> Subspaces:
        """Cut the last subspace down to its leading `count` components."""
        sizes = (*self.sizes[:-1], min(count, self.sizes[-1]))
        end = sum(sizes)
        return Subspaces(
            self.weights[:, :end], self.loadings[:, :end], self.quality_loadings[:, :end], sizes
        )


def leading_eigenpairs(scatter: Array, count: int, floor: float) -> tuple[Array, Array]:
    """Up to `count` eigenvalues above `floor`, largest first, with vectors of fixed sign."""
    if count == 0:
        return np.empty(0), np.empty((len(scatter), 0))
    # SciPy could find the leading ones alone, but holds the interpreter, and so one core only.
    values, vectors = np.linalg.eigh(scatter)
    kept = np.flatnonzero(values > floor)[::-1][:count]
    values, vectors = values[kept], vectors[:, kept]
    largest = np.abs(vectors).argmax(axis=0)
    return values, vectors * np.sign(vectors[largest, np.arange(len(kept))])


def principal_components(scatter: Array, components: int) -> Subspaces:
    """Of ΦᵀΦ; fewer than asked where the data has no more."""
    values, vectors = leading_eigenpairs(scatter, components, negligible(scatter))
    lengths = np.sqrt(values)
    return Subspaces(
        vectors / lengths, vectors * lengths, np.empty((0, len(values))), (len(values),)
    )


def negligible(scatter: Array) -> float:
    """The variance below which a direction is rounding error."""
    return 1e-10 * max(float(np.trace(scatter)), 1e-3)


class Projected(NamedTuple):
    scores: Array
    """Of unit variance over the training rows."""
    statistics: Array
    """A T² per subspace, then the squared residual."""
    predicted: Array


class Projection(Struct, frozen=True):
    matrix: Array
    """Kernel values to [scores | features · loadings, if oblique | features · mean]."""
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

    @property
    def variances(self) -> Array:
        """Of the features, along each score."""
        return self.overlap.diagonal()

    @property
    def to_quality(self) -> Array:
        """From kernel values to the predictions, but for a constant."""
        return self.matrix[:, : len(self.overlap)] @ self.quality_loadings

    def split(self, folded: Array) -> tuple[Array, Array]:
        """Scores and partners, whose product is the squared length that the model explains."""
        count = len(self.overlap)
        scores, along_loadings = folded[..., :count], folded[..., count:-1]
        if not along_loadings.shape[-1]:
            return scores, scores * self.variances
        # Folded in beforehand, this would lose the cancellation of the scores' rounding errors.
        return scores, 2 * along_loadings - scores @ self.overlap

    def apply(self, values: Array, diagonal: Array) -> Projected:
        """Project rows, given their kernel values k(x, landmarks) and k(x, x)."""
        return self.finish(values @ self.matrix, diagonal)

    def finish(self, products: Array, diagonal: Array) -> Projected:
        folded = products - self.offset
        scores, partners = self.split(folded)
        # Equation (8). Starting from k(x, x) counts what lies outside the landmarks' span.
        residual = diagonal - 2 * folded[:, -1] - row_dot(scores, partners)
        statistics = np.column_stack(
            [scores**2 @ self.membership, np.maximum(residual, self.noise)]
        )
        return Projected(scores, statistics, scores @ self.quality_loadings + self.quality_mean)

    def residual_shape(self, kernel: Kernel, rows: Array) -> tuple[Array, Array]:
        """Half the slope and half the Gauss-Newton curvature of the residual along each tag."""
        matrix = self.matrix
        scores, partners = self.split(kernel.values(rows) @ matrix - self.offset)
        to_scores, to_partners = self.split(matrix)
        weights = -(partners @ to_scores.T + scores @ to_partners.T) / 2 - matrix[:, -1]
        slope = kernel.gradient(rows, weights) + kernel.half_diagonal_slope(rows)

        at = rows if rows.shape[1] <= MOST_CURVED_TAGS else np.zeros((1, rows.shape[1]))
        moves = np.moveaxis(kernel.gradient(at, matrix.T[:, None, :]), 0, -1)
        explained = np.multiply(*self.split(moves)).sum(axis=-1)
        return slope, np.maximum(kernel.speed - explained, 1e-9 * kernel.speed)


def side_by_side(projections: list[Projection]) -> tuple[Array, list[Codes]]:
    """Their matrices as one, and where each one's columns are. A shared column stands once."""
    matrix = projections[0].matrix
    places = [np.arange(matrix.shape[1])]
    for other in (projection.matrix for projection in projections[1:]):
        gaps = np.array([np.linalg.norm(matrix.T - column, axis=1) for column in other.T])
        is_new = gaps.min(axis=1) > 1e-12 * np.linalg.norm(other, axis=0)
        places.append(np.where(is_new, matrix.shape[1] + is_new.cumsum() - 1, gaps.argmin(axis=1)))
        matrix = np.hstack([matrix, other[:, is_new]])
    return matrix, places


def fold_in(basis: Basis, moments: Moments, subspaces: Subspaces) -> Projection:
    """Fold the basis, the centring and the subspaces. `moments` sums [features | quality]."""
    mean, sizes = moments.mean[: basis.size], subspaces.sizes
    spread = np.sqrt(moments.count - 1)
    weights, loadings = subspaces.weights * spread, subspaces.loadings / spread
    variances = row_dot(loadings.T, loadings.T)
    # Principal components have loadings along their weights, which halves the work of scoring.
    is_orthogonal = (np.abs(loadings - weights * variances) <= 1e-9 * np.sqrt(variances)).all()
    columns = np.column_stack([weights, loadings[:, : 0 if is_orthogonal else None], mean])
    offset = mean @ columns
    offset[-1] /= 2
    return Projection(
        matrix=basis.whitener @ columns,
        offset=offset,
        overlap=loadings.T @ loadings,
        membership=np.repeat(np.eye(len(sizes)), sizes, axis=0),
        quality_loadings=subspaces.quality_loadings.T / spread,
        quality_mean=moments.mean[basis.size :][: len(subspaces.quality_loadings)],
        noise=1e-11 * float(np.trace(moments.outer)) / moments.count,
    )
