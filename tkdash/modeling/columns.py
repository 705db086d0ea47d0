"""The columns of a table that a fit can use, and the readings in them that it cannot."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tkdash.analytics import screening
from tkdash.analytics.arrays import Array, Mask, chunks, known_values
from tkdash.analytics.frozen import frozen_rows
from tkdash.analytics.methods import METHODS
from tkdash.analytics.settings import Settings
from tkdash.errors import InputError
from tkdash.modeling.modes import AUTOMATIC, labelled_modes
from tkdash.modeling.tags import listing, locate, readings
from tkdash.modeling.timeline import in_periods

FEWEST_ROWS = 30

_CELLS_AT_ONCE = 2**20
# Stricter than what is called absurd, as a smaller spike already dulls a tag's chart.
_SPIKE_SPANS = 5
# In standard deviations: how far another tag moves with a far reading that is real.
_ANSWERS = 3


@dataclass(frozen=True)
class Columns:
    """The usable tags and their readings."""

    tags: list[str]
    process: Array
    quality: list[str]
    measured: Array
    left_out: dict[str, str]
    fixed: dict[str, float | str]
    """Those left out that are still watched: the level of each, or the tag that it repeats."""
    notes: list[str]
    trusted: Mask


def usable_columns(frame: pd.DataFrame, settings: Settings, mode: str | None) -> Columns:
    quality, tags = settings.quality, settings.tags and [*settings.tags, *settings.context]
    require_rows(len(frame), "rows of normal operation")
    method, columns = METHODS[settings.chosen], [str(column) for column in frame.columns]
    outputs = list(dict.fromkeys(locate(columns, quality)))
    others = [name for name, kind in zip(columns, frame.dtypes, strict=True) if kind.kind != "M"]
    ignored = [columns[at] for at in locate(columns, settings.ignored, optional=True) if at >= 0]
    others = [name for name in others if name not in ignored]
    labels = locate(columns, [mode] if mode and mode != AUTOMATIC else [])
    inputs = [at for at in locate(columns, others if tags is None else tags) if at not in labels]
    positions = list(dict.fromkeys(outputs + inputs))
    names, values = [columns[at] for at in positions], np.empty((len(positions), len(frame))).T
    for some in chunks(len(positions), size=1 + _CELLS_AT_ONCE // len(frame)):
        values[:, some] = readings(frame, positions[some])

    kept = ~in_periods(frame.index, [], settings.trusted)
    blanked: dict[str, Counter[str]] = defaultdict(Counter)
    if settings.limits == "calibrated":
        # What is frozen or far out in one mode may be how another mode runs.
        codes = labelled_modes(frame, mode)[0] if mode and labels else np.zeros(1)
        for rows in [codes == code for code in np.unique(codes)] if codes.any() else [slice(None)]:
            part = values[rows]
            for what, at, count in _blank_bad_readings(part, len(outputs), kept[rows]):
                blanked[what][names[at]] += count
            values[rows] = part
    left_out, fixed = _unusable_tags(values, names, len(outputs), chosen=tags is not None)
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
    notes = [
        f"{what}, treated as missing: {found.total():,} in {listing([*found])}."
        for what, counts in blanked.items()
        if (found := +counts)
    ]
    return Columns(tags, values[:, : len(tags)], quality, measured, left_out, fixed, notes, kept)


def require_rows(count: int, what: str, way_out: str = "Choose a longer period.") -> None:
    if count < FEWEST_ROWS:
        raise InputError(
            f"Too few rows: a model needs at least {FEWEST_ROWS} {what}, and there are {count}. "
            + way_out
        )


def _blank_bad_readings(
    values: Array, quality_tags: int, trusted: Mask
) -> Iterator[tuple[str, int, int]]:
    """Set them to NaN, in place. Yields what they were, their column and their count."""

    def blanked(at: int, rows: Mask) -> int:
        values[rows := rows & ~trusted, at] = np.nan
        return int(np.count_nonzero(rows))

    outage, coded = screening.outage_rows(list(values.T), len(values)), {}
    for at, column in enumerate(values.T):
        yield "Readings of 0 in nearly all tags at once", at, blanked(at, outage)
        # A lab result is held until the next, which is no fault of an instrument.
        if at >= quality_tags:
            yield "Frozen readings", at, blanked(at, frozen_rows(column))
        absurd = screening.spikes(column, _SPIKE_SPANS)
        yield "Readings far outside their tag's range", at, blanked(at, absurd)
        if (codes := screening.codes(column)).any():
            coded[at] = codes
    others = [column for at, column in enumerate(values.T) if at not in coded]
    for at, codes in coded.items():
        if not any(_answers(column, codes) for column in others):
            yield "Error codes and dropouts", at, blanked(at, codes)


def _answers(column: Array, rows: Mask) -> bool:
    """Whether a tag reads differently in those rows."""
    there, elsewhere = known_values(column[rows]), known_values(column[~rows])
    if not (there.size and elsewhere.size):
        return False
    return bool(abs(np.median(there) - np.median(elsewhere)) > _ANSWERS * elsewhere.std())


def _unusable_tags(
    values: Array, tags: Sequence[str], quality_tags: int, *, chosen: bool
) -> tuple[dict[str, str], dict[str, float | str]]:
    """The reason for each tag that must stay out. The quality tags come first, and may be sparse.

    Also gives the level of each constant tag, and the twin of each duplicate.
    A counter stays in only where the user has `chosen` the tags.
    """
    reasons, originals = {}, screening.duplicates(dict(zip(tags, values.T, strict=True)))
    fixed: dict[str, float | str] = {}
    # Rows that hold only a lab result do not count against the process tags.
    fullest = max((known_values(column).size for column in values.T[quality_tags:]), default=0)
    for position, (tag, column) in enumerate(zip(tags, values.T, strict=True)):
        known = known_values(column)
        is_process = position >= quality_tags
        if not known.size:
            reasons[tag] = "no numeric readings"
        elif is_process and 2 * known.size < fullest:
            reasons[tag] = f"{1 - known.size / fullest:.0%} of readings missing or frozen"
        elif screening.is_constant(known):
            reasons[tag] = f"constant at {known[0] + 0.0:g}"
            fixed[tag] = float(known[0])
        elif tag in originals:
            reasons[tag] = f"a duplicate of {originals[tag]}"
            fixed[tag] = originals[tag]
        elif is_process and not chosen and screening.is_counter(known):
            reasons[tag] = "a counter, total or clock, which only rises"
    return reasons, {tag: fixed[tag] for tag in tags[quality_tags:] if tag in fixed}
