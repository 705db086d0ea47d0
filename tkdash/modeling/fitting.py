"""Fitting a model to a table of normal operation."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Mask
from tkdash.analytics.detector import too_many_missing
from tkdash.analytics.history import standardise_history
from tkdash.analytics.methods import METHODS
from tkdash.analytics.settings import Limits, Settings
from tkdash.analytics.training import train
from tkdash.errors import InputError
from tkdash.modeling.model import Model
from tkdash.modeling.screening import blank_spikes, is_constant, unusable_tags
from tkdash.modeling.tags import listing, locate, readings
from tkdash.modeling.timeline import clock, follows_gap, usual_step
from tkdash.progress import Progress, silent

FEWEST_ROWS = 30


def fit(
    frame: pd.DataFrame,
    method: str | None = None,
    quality: Sequence[str] | None = None,
    *,
    tags: Sequence[str] | None = None,
    width: float | None = None,
    components: int | None = None,
    residual_components: int | None = None,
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
        tkpls, kpls, tpls, pls, kpca or pca. By default tkpls with `quality`, else kpca.
    quality, tags
        The quality columns, and the process columns (by default all other usable ones).
    width, components, residual_components
        The papers' c, A and Ar. Left out, they are chosen from `frame`.
    confidence
        The share of normal rows that should stay under a limit.
    limits
        "calibrated" on held-out blocks of time, or by the papers' "formula".
    progress
        Called with the share done and the current step.
    """
    quality, tags = _names(quality), None if tags is None else _names(tags)
    method = (method or ("tkpls" if quality else "kpca")).lower().replace("-", "")
    settings = Settings(method, width, components, residual_components, confidence, limits)
    if METHODS[method].supervised and not quality:
        raise InputError(
            f"{METHODS[method].label} needs a quality tag. Choose one, or use KPCA or PCA."
        )
    _require_rows(len(frame), "rows of normal operation")

    progress(0.0, "Checking the tags")
    names, outputs, values = _columns(frame, quality, tags)
    notes = []
    if limits == "calibrated" and (spikes := blank_spikes(values)):
        notes.append(f"Readings far outside their tag's range, treated as missing: {spikes:,}.")
    left_out = unusable_tags(values, names, outputs, chosen=tags is not None)
    if not METHODS[method].supervised:
        reason = f"a quality tag, which {METHODS[method].label} does not use"
        left_out |= dict.fromkeys(names[:outputs], reason)
    elif unusable := [tag for tag in names[:outputs] if tag in left_out]:
        raise InputError(
            f"The quality tag {unusable[0]!r} cannot be learned from these rows "
            f"({left_out[unusable[0]]}). Choose another tag or period."
        )
    quality = [tag for tag in names[:outputs] if tag not in left_out]
    tags = [tag for tag in names[outputs:] if tag not in left_out]
    if len(tags) < 2:
        why = "; ".join(f"{tag}: {reason}" for tag, reason in list(left_out.items())[:5])
        raise InputError(
            f"A model needs at least 2 process tags that vary, and there are {len(tags)}. "
            f"Choose more tags or another period.{f' Left out: {why}.' if why else ''}"
        )

    process, measured = values[:, locate(names, tags)], values[:, locate(names, quality)]
    complete = ~too_many_missing(np.isnan(process).sum(axis=1), len(tags))
    if not complete.all():
        notes.append(f"Rows left out because most readings are missing: {(~complete).sum():,}.")
        process, measured = process[complete], measured[complete]
    _require_variation(process, tags, measured, quality)

    times = clock(frame.index)[complete]
    step = usual_step(times)
    history = standardise_history(process, measured, _restarts(times, step))
    detector, assessment = train(history, settings, progress)
    return Model(settings, tags, quality, left_out, len(process), notes, step, detector, assessment)


def _names(names: Sequence[str] | None) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(dict.fromkeys(map(str, names)))


def _columns(
    frame: pd.DataFrame, quality: list[str], tags: list[str] | None
) -> tuple[list[str], int, Array]:
    """The names and a copy of the values, quality first, and how many are quality."""
    columns = [str(column) for column in frame.columns]
    outputs = list(dict.fromkeys(locate(columns, quality)))
    if tags is None:
        tags = [
            name for name, dtype in zip(columns, frame.dtypes, strict=True) if dtype.kind != "M"
        ]
    positions = list(dict.fromkeys(outputs + locate(columns, tags)))
    values = np.array(readings(frame, positions), order="F")
    return [columns[position] for position in positions], len(outputs), values


def _require_rows(count: int, what: str) -> None:
    if count < FEWEST_ROWS:
        raise InputError(
            f"Too few rows: a model needs at least {FEWEST_ROWS} {what}, and there are {count}. "
            "Choose a longer period."
        )


def _require_variation(
    process: Array, tags: list[str], measured: Array, quality: list[str]
) -> None:
    _require_rows(len(process), "rows with most of their readings")
    labelled = measured[~np.isnan(measured).any(axis=1)]
    _require_rows(len(labelled), f"rows with a value for {listing(quality)}")
    for tag, column in zip(tags + quality, [*process.T, *labelled.T], strict=True):
        known = column[~np.isnan(column)]
        if not known.size or is_constant(known):
            raise InputError(f"{tag!r} varies only in rows that lack other readings. Leave it out.")


def _restarts(times: Array, step: float | None) -> Mask:
    restart = follows_gap(times, step)
    restart[0] = True
    return restart
