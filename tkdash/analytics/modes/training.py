"""A detector for each mode."""

import numpy as np

from tkdash.analytics.decomposition import Decomposition
from tkdash.analytics.detector import Detector
from tkdash.analytics.feature_sums import FeatureSums
from tkdash.analytics.history import History
from tkdash.analytics.methods import METHODS
from tkdash.analytics.modes.similarity import Spectrum, match, separate, spectrum
from tkdash.analytics.parallel import each
from tkdash.analytics.settings import Settings
from tkdash.analytics.training import Assessment, choose_basis, set_limits, train
from tkdash.errors import InputError
from tkdash.progress import Progress, part_of

# Wide enough that 90% of the variance takes no more directions than there are tags.
_WIDTH_PER_TAG = 32
_LANDMARK_ROWS = 100_000


def train_modes(
    histories: list[History], settings: Settings, progress: Progress
) -> list[tuple[Detector, Assessment]]:
    if not METHODS[settings.method].shared:
        return [
            train(history, settings, part_of(progress, position, len(histories)))
            for position, history in enumerate(histories)
        ]

    sums = shared_sums(histories, settings, progress)
    fits = spectra_of_fits(sums, settings)
    matchings = [match(spectra, settings.mu) for spectra in fits]
    count = matchings[0].common_count(settings.similarity_threshold)
    models = each(lambda fit: separate(*fit, count), zip(fits, matchings, strict=True))
    return [
        set_limits(mode, Decomposition(whole, per_fold))
        for mode, (whole, *per_fold) in zip(sums, zip(*models, strict=True), strict=True)
    ]


def shared_sums(
    histories: list[History], settings: Settings, progress: Progress
) -> list[FeatureSums]:
    """Every mode's rows, each standardised on its own, through one basis."""
    stride = 1 + sum(len(history.rows) for history in histories) // _LANDMARK_ROWS
    rows = np.vstack([history.rows[::stride] for history in histories])
    basis = choose_basis(rows, rows[:, :0], settings, _WIDTH_PER_TAG * rows.shape[1])
    return [
        FeatureSums(history, basis, part_of(progress, position, len(histories)), settings)
        for position, history in enumerate(histories)
    ]


def spectra_of_fits(sums: list[FeatureSums], settings: Settings) -> list[list[Spectrum]]:
    """The modes' spectra from all rows, then with each block of time held out."""
    per_mode = [
        each(lambda fit: spectrum(fit, settings.components), mode.measured.fits) for mode in sums
    ]
    found = min(len(whole.spreads) for whole, *_ in per_mode)
    if found < (settings.components or 0):
        raise InputError(
            f"A = {settings.components} is more than one mode's rows can give, which is {found}. "
            "Lower A, or leave it automatic."
        )
    return [list(spectra) for spectra in zip(*per_mode, strict=True)]
