"""PCA, PLS and T-PLS from scatter matrices. On kernel features: KPCA, KPLS and T-KPLS.

Symbols follow Peng, Zhang and Li (2013), doi 10.1155/2013/707953, with F for
the centred features. Score vectors have unit length over the training rows.
"""

from dataclasses import dataclass

import numpy as np

from tkdash.analytics.arrays import Array


@dataclass(frozen=True)
class Subspaces:
    """Scores T = F R, with F ≈ T Pᵀ and Y ≈ T Qᵀ. `sizes` splits T into the charts' subspaces."""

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


def pca(scatter: Array, components: int) -> Subspaces:
    """Principal components of FᵀF; fewer than asked where the data has no more."""
    values, vectors = leading_eigenpairs(scatter, components, negligible(scatter))
    lengths = np.sqrt(values)
    return Subspaces(
        vectors / lengths, vectors * lengths, np.empty((0, len(values))), (len(values),)
    )


def pls(scatter: Array, cross: Array, components: int) -> Subspaces:
    """The paper's Algorithm 3, from FᵀF and FᵀY (Dayal and MacGregor's kernel form)."""
    size, outputs = cross.shape
    weights, loadings = np.zeros((2, size, components))
    quality_loadings = np.zeros((outputs, components))
    floor, exhausted = negligible(scatter), 1e-12 * np.linalg.norm(cross)
    found = 0
    while found < components and np.linalg.norm(cross) > exhausted:
        direction = cross @ np.linalg.eigh(cross.T @ cross)[1][:, -1]
        direction /= np.linalg.norm(direction)
        weight = direction - weights @ (loadings.T @ direction)
        loading = scatter @ weight
        variance = weight @ loading
        if variance <= floor:
            break
        weights[:, found] = weight / np.sqrt(variance)
        loadings[:, found] = loading / np.sqrt(variance)
        quality_loadings[:, found] = cross.T @ weights[:, found]
        cross = cross - np.outer(loadings[:, found], quality_loadings[:, found])
        found += 1
    return Subspaces(weights[:, :found], loadings[:, :found], quality_loadings[:, :found], (found,))


def total_pls(scatter: Array, model: Subspaces, residual_components: int) -> Subspaces:
    """The paper's Algorithm 1: split a PLS model into Ty, To and Tr."""
    weights, loadings, quality_loadings = model.weights, model.loadings, model.quality_loadings

    # Ty spans the predictions T Qᵀ, and To the rest of T in order of variance.
    related = int(np.linalg.matrix_rank(quality_loadings, rtol=1e-8)) if loadings.size else 0
    rotation = np.linalg.svd(quality_loadings)[2].T
    orthogonal = rotation[:, related:]
    rotation[:, related:] = orthogonal @ np.linalg.svd(loadings @ orthogonal, False)[2].T

    # Tr = F (I - R Pᵀ) Pr, where Pr are the principal directions of what PLS leaves.
    values, directions = leading_eigenpairs(
        scatter - loadings @ loadings.T, residual_components, negligible(scatter)
    )
    lengths = np.sqrt(values)
    residual_weights = (directions - weights @ (loadings.T @ directions)) / lengths
    return Subspaces(
        np.hstack([weights @ rotation, residual_weights]),
        np.hstack([loadings @ rotation, directions * lengths]),
        np.pad(quality_loadings @ rotation, ((0, 0), (0, len(values)))),
        (related, len(rotation) - related, len(values)),
    )


def negligible(scatter: Array) -> float:
    """The variance below which a direction is rounding error."""
    return 1e-10 * max(float(np.trace(scatter)), 1e-3)
