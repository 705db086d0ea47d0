"""Width and components, chosen by cross-validation in blocks of time."""

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.analytics.kernels import Basis, gaussian_basis
from tkdash.analytics.moments import Folds, sum_in_blocks
from tkdash.analytics.subspaces import Subspaces, pls

MOST_PLS_COMPONENTS = 20
MOST_PRINCIPAL_COMPONENTS = 50

_EXPLAINED = 0.9
_WIDTHS_PER_TAG = (128, 32, 8, 2)
_USUAL_WIDTH_PER_TAG = 8
_SEARCH_ROWS = 2000
_SEARCH_LANDMARKS = 150
# A more complex model has to cut the held-out error by this share to be preferred.
_WORTHWHILE = 0.05


def choose_width(rows: Array, quality: Array) -> float:
    """The widest kernel that predicts held-out quality about as well as any.

    Standardised rows lie a squared distance of 2 x tags apart on average,
    so widths are multiples of the number of tags.
    """
    tags = rows.shape[1]
    if not quality.size:
        return float(_USUAL_WIDTH_PER_TAG * tags)
    sample = np.flatnonzero(~np.isnan(quality).any(axis=1))
    sample = sample[:: 1 + len(sample) // _SEARCH_ROWS]
    rows, quality = rows[sample], quality[sample]

    def least_error(width: float) -> float:
        basis = gaussian_basis(rows, width, _SEARCH_LANDMARKS + tags)
        folds = sum_in_blocks(
            lambda part: np.hstack([basis.features(rows[part]), quality[part]]),
            np.ones(len(rows), dtype=bool),
        )
        return float(_prediction_errors(basis, folds).min())

    widths = [float(multiple * tags) for multiple in _WIDTHS_PER_TAG]
    return widths[_simplest(np.array([least_error(width) for width in widths]))]


def choose_pls_components(basis: Basis, folds: Folds, fewest: int, most: int) -> int:
    """The fewest components that predict held-out quality about as well as any number."""
    errors = _prediction_errors(basis, folds)[fewest - 1 : most]
    return fewest + _simplest(errors) if errors.size else max(most, 1)


def choose_principal_components(
    basis: Basis, folds: Folds, models: list[Subspaces], most: int
) -> int:
    """The fewest principal components that reproduce 90% of the held-out variance.

    Each fold's model ends in the candidates. What its earlier components
    reproduce is taken away first.
    """
    most = min(most, *(model.sizes[-1] for model in models))
    explained, available = np.zeros(most), 0.0
    for fold, model in zip(folds.folds, models, strict=True):
        scatter = fold.held_out.scatter(fold.training.mean)[: basis.size, : basis.size]
        earlier = sum(model.sizes[:-1])
        weights, loadings = model.weights, model.loadings
        cross = scatter @ weights
        score_scatter, overlap = weights.T @ cross, loadings.T @ loadings
        # |F - T Pᵀ|² over the earlier components, which project obliquely.
        available += (
            np.trace(scatter)
            - 2 * np.sum((cross * loadings)[:, :earlier])
            + np.sum((score_scatter * overlap)[:earlier, :earlier])
        )
        explained += np.diag(score_scatter * overlap)[earlier:][:most]
    return min(1 + int(np.searchsorted(explained.cumsum(), _EXPLAINED * available)), most)


def _prediction_errors(basis: Basis, folds: Folds) -> Array:
    """The held-out sum of squared errors with 1, 2, ... PLS components."""
    size = basis.size
    errors = np.zeros(MOST_PLS_COMPONENTS)
    for fold in folds.folds:
        training = fold.training.scatter()
        model = pls(training[:size, :size], training[:size, size:], MOST_PLS_COMPONENTS)
        held_out = fold.held_out.scatter(fold.training.mean)
        scores = model.weights.T @ held_out[:size, :size] @ model.weights
        cross = held_out[size:, :size] @ model.weights
        for count in range(1, MOST_PLS_COMPONENTS + 1):
            loadings = model.quality_loadings[:, :count]
            errors[count - 1] += (
                np.trace(held_out[size:, size:])
                - 2 * np.sum(loadings * cross[:, :count])
                + np.sum((loadings @ scores[:count, :count]) * loadings)
            )
    return errors


def _simplest(errors: Array) -> int:
    return int(np.argmax(errors <= (1 + _WORTHWHILE) * max(errors.min(), 1e-9)))
