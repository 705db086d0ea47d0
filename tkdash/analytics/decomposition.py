"""A method's subspaces, for all training rows and for each held-out block."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics import selection
from tkdash.analytics.kernels import Basis
from tkdash.analytics.methods import METHODS
from tkdash.analytics.moments import Folds
from tkdash.analytics.settings import Settings
from tkdash.analytics.subspaces import Subspaces, pca, pls, total_pls
from tkdash.errors import InputError


class Decomposition(NamedTuple):
    whole: Subspaces
    per_fold: list[Subspaces]


def decompose(basis: Basis, folds: Folds, settings: Settings) -> Decomposition:
    """Fit the subspaces, and choose the numbers of components that the settings leave open."""
    method, size = METHODS[settings.method], basis.size
    scatters = [moments.scatter() for moments in folds.fits]
    # Automatic choices leave a direction for the residual, and rows to estimate each spread.
    room = min(size - 1, folds.whole.count // 4)

    def principal(candidates: list[Subspaces], asked: int | None, most: int) -> list[Subspaces]:
        count = asked or selection.choose_principal_components(basis, folds, candidates[1:], most)
        return [model.keep_last(count) for model in candidates]

    if not method.supervised:
        most = max(min(room, selection.MOST_PRINCIPAL_COMPONENTS), 1)
        models = [pca(scatter, settings.components or most) for scatter in scatters]
        models = principal(models, settings.components, most)
        _require("A", settings.components, models[0].sizes[0])
        return Decomposition(models[0], models[1:])

    # T-PLS needs a component beyond the quality tags' for To, and one more direction for Tr.
    fewest = len(scatters[0]) - size + 1 if method.total else 1
    count = settings.components or selection.choose_pls_components(
        basis, folds, fewest, room - 1 if method.total else room
    )
    models = [pls(s[:size, :size], s[:size, size:], min(count, size)) for s in scatters]
    found = models[0].sizes[0]
    _require("A", settings.components, found)
    if method.total:
        asked = settings.residual_components
        most = int(np.clip(room - found, 0, selection.MOST_PRINCIPAL_COMPONENTS))
        models = [
            total_pls(scatter[:size, :size], model, asked or most)
            for scatter, model in zip(scatters, models, strict=True)
        ]
        models = principal(models, asked, most)
        _require("Ar", asked, models[0].sizes[-1])
    return Decomposition(models[0], models[1:])


def _require(name: str, asked: int | None, found: int) -> None:
    if asked is not None and found < asked:
        raise InputError(
            f"{name} = {asked} is more than these rows and tags can give, which is {found}. "
            f"Lower {name}, or leave it automatic."
        )
