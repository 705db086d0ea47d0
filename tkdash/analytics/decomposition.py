"""A method's subspaces, for all training rows and for each held-out block."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics import selection
from tkdash.analytics.feature_sums import FeatureSums
from tkdash.analytics.methods import METHODS
from tkdash.analytics.parallel import each
from tkdash.analytics.subspaces import Subspaces, pls, total_pls
from tkdash.errors import InputError


class Decomposition(NamedTuple):
    whole: Subspaces
    per_fold: list[Subspaces]


def decompose(sums: FeatureSums) -> Decomposition:
    """Fit the subspaces, and choose the numbers of components that the settings leave open."""
    basis, folds, settings = sums.basis, sums.measured, sums.settings
    method, size = METHODS[settings.method], basis.size
    # Automatic choices leave a direction for the residual, and rows to estimate each spread.
    room = min(size - 1, folds.whole.count // 4)

    def principal(candidates: list[Subspaces], asked: int | None, most: int) -> list[Subspaces]:
        count = asked or selection.choose_principal_components(basis, folds, candidates[1:], most)
        return [model.keep_last(count) for model in candidates]

    if not method.supervised:
        most = max(min(room, selection.MOST_PRINCIPAL_COMPONENTS), 1)
        models = principal(sums.principal, settings.components, most)
        _require("A", settings.components, models[0].sizes[0])
        return Decomposition(models[0], models[1:])

    scatters = [moments.scatter() for moments in folds.fits]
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
        models = each(
            lambda fit: total_pls(fit[0][:size, :size], fit[1], asked or most),
            zip(scatters, models, strict=True),
        )
        models = principal(models, asked, most)
        _require("Ar", asked, models[0].sizes[-1])
    return Decomposition(models[0], models[1:])


def _require(name: str, asked: int | None, found: int) -> None:
    if asked is not None and found < asked:
        raise InputError(
            f"{name} = {asked} is more than these rows and tags can give, which is {found}. "
            f"Lower {name}, or leave it automatic."
        )
