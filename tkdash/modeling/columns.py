"""The columns of a table that a fit can use."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Mask, chunks
from tkdash.analytics.methods import METHODS
from tkdash.analytics.settings import Settings
from tkdash.errors import InputError
from tkdash.modeling.cleaning import blank_bad_readings, unusable_tags
from tkdash.modeling.modes import AUTOMATIC, labelled_modes
from tkdash.modeling.tags import locate, readings
from tkdash.modeling.timeline import Period, in_periods

FEWEST_ROWS = 30

_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Columns:
    """The usable tags and their readings."""

    tags: list[str]
    process: Array
    quality: list[str]
    measured: Array
    left_out: dict[str, str]
    blanked: dict[str, int]
    trusted: Mask


def usable_columns(
    frame: pd.DataFrame,
    settings: Settings,
    quality: Sequence[str],
    tags: Sequence[str] | None,
    mode: str | None,
    trusted: Sequence[Period] = (),
) -> Columns:
    require_rows(len(frame), "rows of normal operation")
    method, columns = METHODS[settings.method], [str(column) for column in frame.columns]
    outputs = list(dict.fromkeys(locate(columns, quality)))
    others = [name for name, kind in zip(columns, frame.dtypes, strict=True) if kind.kind != "M"]
    labels = locate(columns, [mode] if mode and mode != AUTOMATIC else [])
    inputs = [at for at in locate(columns, others if tags is None else tags) if at not in labels]
    positions = list(dict.fromkeys(outputs + inputs))
    names, values = [columns[at] for at in positions], np.empty((len(positions), len(frame))).T
    for some in chunks(len(positions), size=1 + _CELLS_AT_ONCE // len(frame)):
        values[:, some] = readings(frame, positions[some])

    kept = ~in_periods(frame.index, [], trusted)
    blanked: Counter[str] = Counter()
    if settings.limits == "calibrated":
        # What is frozen or far out in one mode may be how another mode runs.
        codes = labelled_modes(frame, mode)[0] if mode and labels else np.zeros(1)
        for rows in [codes == code for code in np.unique(codes)] if codes.any() else [slice(None)]:
            part = values[rows]
            blanked.update(blank_bad_readings(part, len(outputs), kept[rows]))
            values[rows] = part
    left_out = unusable_tags(values, names, len(outputs), chosen=tags is not None)
    quality, tags = names[: len(outputs)], names[len(outputs) :]
    if not method.supervised:
        left_out |= dict.fromkeys(quality, f"a quality tag, which {method.label} does not use")
    elif unusable := [tag for tag in quality if tag in left_out]:
        raise InputError(
            f"The quality tag {unusable[0]!r} cannot be learned from these rows "
            f"({left_out[unusable[0]]}). Choose another tag or period."
        )
    quality, tags = ([tag for tag in group if tag not in left_out] for group in (quality, tags))
    if len(tags) < 2:
        why = "; ".join(f"{tag}: {reason}" for tag, reason in list(left_out.items())[:5])
        raise InputError(
            f"A model needs at least 2 process tags that vary, and there are {len(tags)}. "
            f"Choose more tags or another period.{f' Left out: {why}.' if why else ''}"
        )
    measured = values[:, locate(names, quality)]
    # The tags that stay are moved up in place, as a copy of a long history may not fit.
    for place, at in enumerate(locate(names, tags)):
        values[:, place] = values[:, at]
    return Columns(tags, values[:, : len(tags)], quality, measured, left_out, dict(blanked), kept)


def require_rows(count: int, what: str, way_out: str = "Choose a longer period.") -> None:
    if count < FEWEST_ROWS:
        raise InputError(
            f"Too few rows: a model needs at least {FEWEST_ROWS} {what}, and there are {count}. "
            + way_out
        )
