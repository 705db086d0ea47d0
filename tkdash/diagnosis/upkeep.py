"""What a refit should take in."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tkdash.diagnosis.drift import normal_rows
from tkdash.diagnosis.log import Entry, open_changes, standing_at
from tkdash.diagnosis.record import Record

_FEWEST_ROWS = 100


class Recent(NamedTuple):
    rows: pd.DataFrame
    """Since the last accepted change, outside alarms and changes that are still open."""
    offsets: dict[str, float]
    """The accepted shifts, by which the old training rows are to be moved."""


def accepted_changes(entries: Sequence[Entry]) -> list[Entry]:
    """Those that still stand."""
    return [each for each in standing_at(entries, np.inf) if each.is_accepted]


def recent_normal(record: Record, entries: Sequence[Entry]) -> Recent | None:
    """At most as many rows as the model has learned. None where there are too few."""
    accepted = [each.event for each in accepted_changes(entries)]
    usable = normal_rows(record, entries) & ~open_changes(record, entries)
    usable &= (record.column("health") <= 1) & (record.column("held_by") != "transition")
    usable &= record.times >= max((event.span[0] for event in accepted), default=-np.inf)
    rows = np.flatnonzero(usable)[-record.model.rows :]
    if len(rows) < _FEWEST_ROWS:
        return None

    # A change is listed by its largest size. What it amounts to now is measured on these rows.
    model, mode = record.model, Counter(record.scored_by(rows).tolist()).most_common(1)[0][0]
    normal = model.monitor.detectors[mode].normal
    level = normal.rows_of(record.readings(rows[record.scored_by(rows) == mode])).mean(
        0, keepdims=True
    )
    moved = np.isin(
        model.tags,
        [tag for event in accepted for tag, part in event.parts.items() if part.until is None],
    )
    sizes = (level - normal.filled(level, moved[None]))[0] * normal.scaling.scale
    offsets = {model.tags[at]: float(sizes[at]) for at in np.flatnonzero(moved).tolist()}
    return Recent(record.frame.iloc[rows], offsets)
