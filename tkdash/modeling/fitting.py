"""Fitting a model to a table of normal operation."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tkdash.analytics.dead_sensors import stuck_after
from tkdash.analytics.methods import METHODS
from tkdash.analytics.modes.locator import fit_locator
from tkdash.analytics.modes.training import train_modes
from tkdash.analytics.modes.transitions import SHORTEST_PATIENCE
from tkdash.analytics.monitor import Monitor
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.analytics.settings import Limits, Settings
from tkdash.errors import InputError
from tkdash.modeling.columns import usable_columns
from tkdash.modeling.lab_results import LabSettings, Length
from tkdash.modeling.model import Model
from tkdash.modeling.specification import Specification, specification_limits
from tkdash.modeling.tags import listing, require_table
from tkdash.modeling.timeline import Period, pace_of
from tkdash.modeling.training_set import training_set
from tkdash.progress import Progress, silent


@single_threaded_blas()
def fit(
    frame: pd.DataFrame,
    method: str | None = None,
    quality: Sequence[str] | None = None,
    mode: str | None = None,
    tags: Sequence[str] | None = None,
    *,
    width: float | None = None,
    components: int | None = None,
    residual_components: int | None = None,
    distance_weight: float | None = None,
    similarity_threshold: float | None = None,
    lab_delay: Length | None = None,
    lab_window: Length | None = None,
    specification: Specification | None = None,
    trusted: Sequence[Period] = (),
    confidence: float = 0.99,
    limits: Limits = "calibrated",
    progress: Progress = silent,
) -> Model:
    """Fit a model of normal operation.

    Parameters
    ----------
    frame
        Rows of normal operation in order of time, with a column per tag.
    method
        tkpls, kpls, tpls, pls, kpca, pca or smkpca. By default tkpls with `quality`,
        else smkpca with `mode`, else kpca.
    quality, tags
        The quality columns, and the process columns (by default all other usable ones).
    mode
        The column that labels each row's operating mode, or "auto" to find the modes.
    width, components, residual_components
        The papers' c, A and Ar. Left out, they are chosen from `frame`.
    distance_weight, similarity_threshold
        SM-KPCA's μ (0.5 by default; λ = 1 - μ) and ε (by default, the paper's rule).
    lab_delay, lab_window
        How long before its time stamp a quality value was made, and over how long, such
        as "2h". For sparse results the delay is, by default, suggested from the data.
    specification
        For quality tags, the lowest and highest allowed value: {"G": (4.7, None)}.
    trusted
        Periods whose rows are learned from even where they look like an upset.
    confidence
        The share of normal rows that should stay under a limit.
    limits
        "calibrated" on held-out blocks of time, or by the papers' "formula".
    progress
        Called with the share done and the current step.
    """
    require_table(frame)
    if not isinstance(mode, str | int | None):
        raise InputError('mode is the name of one column of the table, or "auto".')
    mode = None if mode is None else str(mode)
    quality, tags = _names(quality), None if tags is None else _names(tags)
    settings = Settings(
        default_method(method, quality, mode),
        width,
        components,
        residual_components,
        confidence,
        limits,
        distance_weight,
        similarity_threshold,
    )
    chosen = METHODS[settings.method]
    if chosen.supervised and not quality:
        raise InputError(f"{chosen.label} needs a quality tag. Choose one, or use KPCA or PCA.")
    if chosen.shared and mode is None:
        raise InputError("SM-KPCA needs modes. Name a mode tag, or have them found automatically.")

    progress(0.0, "Checking the tags")
    columns = usable_columns(frame, settings, quality, tags, mode, trusted)
    data = training_set(frame, columns, mode, settings, LabSettings(lab_delay, lab_window))
    if chosen.shared and len(data.modes) == 1:
        data.notes.append("There is only one mode, and for one mode SM-KPCA is KPCA.")
        settings = replace(settings, method="kpca", distance_weight=None, similarity_threshold=None)

    allowed = specification_limits(specification or {}, columns.quality, data.modes)
    trained, assessments = zip(*train_modes(data.histories, settings, progress), strict=True)
    detectors = [
        replace(detector, quality=replace(detector.quality, specification=ends))
        for detector, ends in zip(trained, allowed, strict=True)
    ]
    envelopes = [each.calibration.envelope for each in detectors if each.calibration]
    if drifting := [
        tag for at, tag in enumerate(columns.tags) if any(e.drifting[at] for e in envelopes)
    ]:
        data.notes.append(
            f"Drifting tags, watched only for changes and large moves: {listing(drifting)}."
        )
    locator = fit_locator(data.histories) if data.modes else None
    patience = max(SHORTEST_PATIENCE, 2 * data.longest_change)
    return Model(
        settings=settings,
        tags=columns.tags,
        quality=columns.quality,
        modes=data.modes,
        left_out=columns.left_out,
        suspect=data.suspect,
        notes=data.notes,
        matches_lab=data.matches_lab,
        pace=pace_of(frame.index),
        stuck_after=stuck_after(columns.process) * (1 if limits == "calibrated" else np.inf),
        monitor=Monitor(detectors, locator, patience),
        assessments=list(assessments),
    )


def default_method(method: str | None, quality: Sequence[str], mode: str | None) -> str:
    if method:
        return method.lower().replace("-", "")
    return "tkpls" if quality else "kpca" if mode is None else "smkpca"


def _names(names: Sequence[str] | None) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))
