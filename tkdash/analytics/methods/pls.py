"""PLS and total PLS. On kernel features they are KPLS and T-KPLS.

Peng, Zhang and Li (2013), doi 10.1155/2013/707953. With Φ for the centred features, and Y for
the quality tags, KPLS finds

    Φ = T Pᵀ + Φr,    Y = T Qᵀ + Yr,    T = Φ R

and T-KPLS splits that further, into what moves quality (y), what is orthogonal to it (o), the
main variation of what PLS leaves (r), and noise:

    Φ = Ty Pyᵀ + To Poᵀ + Tr Prᵀ + Φrr

The charts are Hotelling's T² of Ty, To and Tr, and Qr = |Φrr|². The paper works on the n x n
kernel matrix. Here the same steps use ΦᵀΦ and ΦᵀY, and score vectors have unit length.
"""

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.analytics.methods.features import Features, Fits
from tkdash.analytics.methods.kernels import gaussian_basis
from tkdash.analytics.methods.pca import MOST_COMPONENTS, keep_principal, require
from tkdash.analytics.methods.projection import Subspaces, leading_eigenpairs, negligible
from tkdash.analytics.moments import Folds, sum_in_blocks
from tkdash.analytics.parallel import each

_MOST_COMPONENTS = 20
_WIDTHS_PER_TAG = (128, 32, 8, 2)
_SEARCH_ROWS, _SEARCH_LANDMARKS = 2000, 150
# A more complex model has to cut the held-out error by this share to be preferred.
_WORTHWHILE = 0.05


def pls(ΦΦ: Array, ΦY: Array, A: int) -> Subspaces:
    """The paper's Algorithm 3, in Dayal and MacGregor's form. It stops where Y is used up."""
    R, P = np.zeros((2, len(ΦΦ), A))
    Q = np.zeros((ΦY.shape[1], A))
    floor, exhausted = negligible(ΦΦ), 1e-12 * np.linalg.norm(ΦY)
    a = 0
    while a < A and np.linalg.norm(ΦY) > exhausted:
        w = ΦY @ np.linalg.eigh(ΦY.T @ ΦY)[1][:, -1]
        w /= np.linalg.norm(w)
        r = w - R @ (P.T @ w)
        p = ΦΦ @ r
        if (tt := r @ p) <= floor:
            break
        R[:, a], P[:, a] = r / np.sqrt(tt), p / np.sqrt(tt)
        Q[:, a] = ΦY.T @ R[:, a]
        ΦY = ΦY - np.outer(P[:, a], Q[:, a])
        a += 1
    return Subspaces(R[:, :a], P[:, :a], Q[:, :a], (a,))


def total_pls(ΦΦ: Array, model: Subspaces, Ar: int) -> Subspaces:
    """The paper's Algorithm 1: split a PLS model into Ty, To and Tr."""
    R, P, Q = model.weights, model.loadings, model.quality_loadings

    # Ty = T Wy spans the predictions T Qᵀ.
    Ay = int(np.linalg.matrix_rank(Q, rtol=1e-8)) if P.size else 0
    Wy, Wo = np.hsplit(np.linalg.svd(Q)[2].T, [Ay])

    # To = T Wo is the rest of T, as the principal components of Φo = T Pᵀ - Ty Pyᵀ.
    Wo = Wo @ np.linalg.svd(P @ Wo, full_matrices=False)[2].T

    # Tr = Φr Wr are the principal components of Φr = Φ (I - R Pᵀ).
    λ, Wr = leading_eigenpairs(ΦΦ - P @ P.T, Ar, negligible(ΦΦ))
    Rr, Pr = (Wr - R @ (P.T @ Wr)) / np.sqrt(λ), Wr * np.sqrt(λ)

    return Subspaces(
        weights=np.hstack([R @ Wy, R @ Wo, Rr]),
        loadings=np.hstack([P @ Wy, P @ Wo, Pr]),
        quality_loadings=np.hstack([Q @ Wy, Q @ Wo, np.zeros((len(Q), len(λ)))]),
        sizes=(Ay, Wo.shape[1], len(λ)),
    )


def fit(modes: list[Features]) -> list[Fits]:
    return [_fit(mode, 1, mode.room) for mode in modes]


def fit_total(modes: list[Features]) -> list[Fits]:
    return [_fit_total(mode) for mode in modes]


def choose_width(rows: Array, quality: Array) -> float:
    """The widest kernel that predicts held-out quality about as well as any.

    Standardised rows lie a squared distance of 2 x tags apart on average,
    so widths are multiples of the number of tags.
    """
    tags, sample = rows.shape[1], np.flatnonzero(~np.isnan(quality).any(axis=1))
    sample = sample[:: 1 + len(sample) // _SEARCH_ROWS]
    rows, quality = rows[sample], quality[sample]

    def least_error(width: float) -> float:
        basis = gaussian_basis(rows, width, _SEARCH_LANDMARKS + tags)
        folds = sum_in_blocks(
            lambda part: np.hstack([basis.features(rows[part]), quality[part]]),
            np.ones(len(rows), dtype=bool),
        )
        return float(_prediction_errors(basis.size, folds).min())

    widths = [float(multiple * tags) for multiple in _WIDTHS_PER_TAG]
    return widths[_simplest(np.array([least_error(width) for width in widths]))]


def _fit(mode: Features, fewest: int, most: int) -> Fits:
    """With the fewest components that predict held-out quality about as well as any number."""
    size, asked = mode.basis.size, mode.settings.components
    if (A := asked or mode.components) is None:
        errors = _prediction_errors(size, mode.measured)[fewest - 1 : most]
        A = fewest + _simplest(errors) if errors.size else max(most, 1)
    scatters = (moments.scatter() for moments in mode.measured.fits)
    fits = [pls(s[:size, :size], s[:size, size:], min(A, size)) for s in scatters]
    require("A", asked, fits[0].sizes[0])
    return fits


def _fit_total(mode: Features) -> Fits:
    # To needs a component beyond the quality tags', and Tr one more direction.
    fits = _fit(mode, mode.training.quality.shape[1] + 1, mode.room - 1)
    size, asked = mode.basis.size, mode.settings.residual_components
    most = int(np.clip(mode.room - fits[0].sizes[0], 0, MOST_COMPONENTS))
    fits = each(
        lambda fit: total_pls(fit[0].scatter()[:size, :size], fit[1], asked or most),
        zip(mode.measured.fits, fits, strict=True),
    )
    fits = keep_principal(mode, fits, asked, most)
    require("Ar", asked, fits[0].sizes[-1])
    return fits


def _prediction_errors(size: int, folds: Folds) -> Array:
    """The held-out sum of squared errors with 1, 2, ... PLS components."""
    errors = np.zeros(_MOST_COMPONENTS)
    for fold in folds.folds:
        training = fold.training.scatter()
        model = pls(training[:size, :size], training[:size, size:], _MOST_COMPONENTS)
        held_out = fold.held_out.scatter(fold.training.mean)
        scores = model.weights.T @ held_out[:size, :size] @ model.weights
        cross = held_out[size:, :size] @ model.weights
        for count in range(1, _MOST_COMPONENTS + 1):
            loadings = model.quality_loadings[:, :count]
            errors[count - 1] += (
                np.trace(held_out[size:, size:])
                - 2 * np.sum(loadings * cross[:, :count])
                + np.sum((loadings @ scores[:count, :count]) * loadings)
            )
    return errors


def _simplest(errors: Array) -> int:
    return int(np.argmax(errors <= (1 + _WORTHWHILE) * max(errors.min(), 1e-9)))
