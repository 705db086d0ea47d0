"""PCA. On kernel features it is KPCA."""

import numpy as np

from tkdash.analytics.methods.features import Features, Fits
from tkdash.errors import InputError

MOST_COMPONENTS = 50
EXPLAINED = 0.9


def fit(modes: list[Features]) -> list[Fits]:
    fitted = []
    for mode in modes:
        asked, most = mode.settings.components, max(min(mode.room, MOST_COMPONENTS), 1)
        fitted.append(keep_principal(mode, mode.principal, asked, most))
        require("A", asked, fitted[-1][0].sizes[0])
    return fitted


def keep_principal(mode: Features, fits: Fits, asked: int | None, most: int) -> Fits:
    """Cut each fit's last subspace down to its leading principal components."""
    count = asked or _enough_components(mode, fits[1:], most)
    return [each.keep_last(count) for each in fits]


def require(name: str, asked: int | None, found: int) -> None:
    if asked is not None and found < asked:
        raise InputError(
            f"{name} = {asked} is more than these rows and tags can give, which is {found}. "
            f"Lower {name}, or leave it automatic."
        )


def _enough_components(mode: Features, models: Fits, most: int) -> int:
    """The fewest principal components that reproduce 90% of the held-out variance.

    Each fold's model ends in the candidates. What its earlier components
    reproduce is taken away first.
    """
    most = min(most, *(model.sizes[-1] for model in models))
    explained, available = np.zeros(most), 0.0
    for fold, model in zip(mode.measured.folds, models, strict=True):
        scatter = fold.held_out.scatter(fold.training.mean)[: mode.basis.size, : mode.basis.size]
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
    return min(1 + int(np.searchsorted(explained.cumsum(), EXPLAINED * available)), most)
