"""Explicit features for standardised rows, so that each method is written once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import Struct
from scipy.linalg import lapack

from tkdash.analytics.arrays import Array, row_dot

EXACT_ROWS = 1000
"""Up to here every training row is a landmark, which gives the papers' models exactly."""

# A landmark closer than this to the span of the others would add only rounding error.
_PIVOT_TOLERANCE = 1e-12


class Linear(Struct, frozen=True, tag=True):
    """The rows themselves."""

    def values(self, rows: Array) -> Array:
        return rows

    def diagonal(self, rows: Array) -> Array:
        return row_dot(rows, rows)

    def gradient(self, rows: Array, weights: Array) -> Array:
        return weights

    def half_diagonal_slope(self, rows: Array) -> Array | float:
        return rows

    @property
    def speed(self) -> float:
        return 1.0


class Gaussian(Struct, frozen=True, tag=True, dict=True):
    """k(x, l) = exp(-|x - l|² / width) for each landmark l."""

    landmarks: Array
    width: float

    def values(self, rows: Array) -> Array:
        # -|x - l|² = 2 x·l - |x|² - |l|², as one product, and in base 2, which is faster.
        left = np.ones((len(rows), rows.shape[1] + 2), order="F")
        left[:, :-2], left[:, -2] = rows, row_dot(rows, rows)
        exponent: Array = left @ self._right
        return np.exp2(exponent, out=exponent)

    @cached_property
    def _right(self) -> Array:
        norms = row_dot(self.landmarks, self.landmarks)
        right: Array = np.vstack([2 * self.landmarks.T, np.full(len(norms), -1), -norms])
        return np.asarray(right / (self.width * np.log(2)))

    def diagonal(self, rows: Array) -> Array:
        return np.ones(len(rows))

    def gradient(self, rows: Array, weights: Array) -> Array:
        """Of each row's weighted sum of kernel values, along each tag."""
        pulls = weights * self.values(rows)
        return np.asarray(
            (pulls @ self.landmarks - pulls.sum(axis=-1, keepdims=True) * rows) * self.speed
        )

    def half_diagonal_slope(self, rows: Array) -> Array | float:
        return 0.0

    @property
    def speed(self) -> float:
        """The squared length that a row's features move by, for a unit step in one tag."""
        return 2 / self.width


Kernel = Linear | Gaussian


@dataclass(frozen=True)
class Basis:
    """Orthonormal coordinates for the span of the landmarks in feature space."""

    kernel: Kernel
    whitener: Array

    @property
    def size(self) -> int:
        return len(self.whitener)

    def features(self, rows: Array) -> Array:
        return self.kernel.values(rows) @ self.whitener


def linear_basis(rows: Array) -> Basis:
    return Basis(Linear(), np.eye(rows.shape[1]))


def gaussian_basis(rows: Array, width: float, landmarks: int | None = None) -> Basis:
    """The Nyström basis on an even sample of the rows, pruned by pivoted Cholesky."""
    count, tags = rows.shape
    if landmarks is None:
        # A wide kernel is nearly linear, so it takes a landmark per tag before any curvature.
        landmarks = count if count <= EXACT_ROWS else 300 + tags
    if landmarks < count:
        # Taken along a fixed line through the data, so that the rows' order does not matter.
        along = np.argsort(rows @ np.random.default_rng(0).normal(size=(tags,)))
        rows = rows[along[np.linspace(0, count - 1, landmarks).astype(int)]]
    gram = Gaussian(rows, width).values(rows)
    factor, pivots, rank, _ = lapack.dpstrf(gram, tol=_PIVOT_TOLERANCE)
    whitener, _ = lapack.dtrtri(np.triu(factor[:rank, :rank]))
    return Basis(Gaussian(rows[pivots[:rank] - 1], width), whitener)
