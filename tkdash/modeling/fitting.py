"""Fitting a model to a table of normal operation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tkdash.analytics.frozen import fit_freezing
from tkdash.analytics.methods import METHODS
from tkdash.analytics.monitor import Monitor
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.analytics.settings import Settings
from tkdash.analytics.training import train
from tkdash.errors import InputError
from tkdash.modeling.calculations import needed, parsed, require_new, with_calculated
from tkdash.modeling.model import Model
from tkdash.modeling.specification import as_limits, check_limits, constants, specification
from tkdash.modeling.tags import listing, locate, require_table
from tkdash.modeling.training_set import training_set
from tkdash.progress import Progress, silent


def fit(
    frame: pd.DataFrame,
    method: str | None = None,
    quality: Sequence[str] | None = None,
    mode: str | None = None,
    tags: Sequence[str] | None = None,
    *,
    progress: Progress = silent,
    **settings: Any,
) -> Model:
    """Fit a model of normal operation. docs/python.md describes every setting.

    Parameters
    ----------
    frame
        Rows of normal operation in order of time, with a column per tag.
    method
        By default tkpls with `quality`, else smkpca with `mode`, else kpca.
    quality, tags
        The quality columns, and the process columns (by default all other usable ones).
    mode
        The column that labels each row's operating mode, or "auto" to find the modes.
    progress
        Called with the share done and the current step.
    settings
        Any other field of `tkdash.analytics.settings.Settings`, such as `running="speed > 1000"`.
    """
    require_table(frame)
    if not isinstance(mode, str | int | None):
        raise InputError('mode is the name of one column of the table, or "auto".')
    given = {"method": method, "quality": quality, "tags": tags, **settings}
    plain = {name: _plain(name, value) for name, value in given.items() if value is not None}
    require_new(plain.get("calculated", ()), frame.columns)
    return fit_with(frame, Settings(**plain), None if mode is None else str(mode), progress)


@single_threaded_blas()
def fit_with(
    frame: pd.DataFrame, settings: Settings, mode: str | None, progress: Progress
) -> Model:
    settings = _with_method(settings, has_modes=mode is not None)

    progress(0.0, "Checking the tags")
    frame = with_calculated(frame, settings.calculated)
    expressions = parsed(settings.calculated, frame.columns)
    data = training_set(frame, settings, mode)
    columns, notes = data.columns, data.notes
    if METHODS[settings.chosen].shared and len(data.modes) == 1:
        notes.append("There is only one mode, and for one mode SM-KPCA is KPCA.")
        settings = replace(settings, method="kpca", distance_weight=None, similarity_threshold=None)

    # Beside its process tags, a model reads those that a fixed rule watches.
    names, calibrated = list(map(str, frame.columns)), settings.limits == "calibrated"
    limits = [
        replace(each, tag=names[locate(names, [each.tag])[0]]) for each in settings.specification
    ]
    check_limits(limits, data.labels)
    fixed = {
        tag: to
        for tag, to in columns.fixed.items()
        if calibrated
        and tag not in settings.context
        and (to in columns.tags or not isinstance(to, str))
    }
    others = [*(data.running.tags if data.running else ()), *fixed, *(each.tag for each in limits)]
    expressions, sources = needed(expressions, columns.tags + others + columns.quality)
    others += [*expressions, *sources]
    others = [tag for tag in dict.fromkeys(others) if tag not in columns.tags + columns.quality]
    if data.running and (lab := [tag for tag in data.running.tags if tag in columns.quality]):
        raise InputError(f"The running condition cannot rest on the quality tag {lab[0]!r}.")
    inputs = columns.tags + others + columns.quality

    shift = data.pace.shift_rows(settings.standing_after)
    detectors, assessments = zip(
        *train(data.modes, settings, shift, data.lab, progress), strict=True
    )
    for detector, label in zip(detectors, data.labels or [""], strict=True):
        detector.evidence.extend(constants(fixed, detector, inputs))
        detector.evidence.extend(
            specification(limits, str(label), detector, inputs, columns.quality)
        )

    if (
        calibrated
        and (drifts := np.any([each.normal.drifting for each in detectors], axis=0)).any()
    ):
        drifting = listing(np.array(columns.tags)[drifts].tolist())
        notes.append(f"These tags drift, so they are judged by their own recent past: {drifting}.")
    freezing = fit_freezing(columns.process) if calibrated else None
    return Model(
        settings=replace(settings, specification=limits),
        tags=columns.tags,
        others=others,
        calculated=expressions,
        quality=columns.quality,
        modes=data.labels,
        left_out=columns.left_out,
        suspect=data.suspect,
        notes=notes,
        lab=data.lab,
        pace=data.pace,
        running=data.running,
        monitor=Monitor(settings.chosen, list(detectors), freezing, data.transitions),
        assessments=list(assessments),
    )


def _with_method(settings: Settings, *, has_modes: bool) -> Settings:
    default = "smkpca" if has_modes and not settings.quality else settings.chosen
    settings = replace(settings, method=(settings.method or default).lower().replace("-", ""))
    settings.check()
    method = METHODS[settings.chosen]
    if method.supervised and not settings.quality:
        raise InputError(f"{method.label} needs a quality tag. Choose one, or use KPCA or PCA.")
    if method.shared and not has_modes:
        raise InputError("SM-KPCA needs modes. Name a mode tag, or have them found automatically.")
    return settings


def _plain(name: str, value: Any) -> Any:
    """An argument as `Settings` stores it."""
    match name:
        case "quality" | "tags" | "context" | "ignored":
            return [value] if isinstance(value, str) else list(dict.fromkeys(map(str, value)))
        case "lab_delay" | "lab_window" | "lab_turnaround":
            return str(value)
        case "start_up" | "standing_after" | "running":
            return str(value)
        case "specification":
            return as_limits(value)
        case "calculated":
            if not isinstance(value, Mapping):
                raise InputError(
                    'calculated gives each name its formula: {"dP": "`P in` - `P out`"}.'
                )
            return {str(tag): str(text) for tag, text in value.items()}
        case "trusted":
            return [(str(first), str(last)) for first, last in value]
    return value
