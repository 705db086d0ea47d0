"""Whether normal operation has moved away from the training data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Codes, Mask
from tkdash.diagnosis.log import Entry
from tkdash.diagnosis.record import Record

MOVED = 1.5
"""In standard deviations, for a tag's median over the last quarter of the normal rows."""

_BLOCKS = 40
_FEWEST_BLOCK_ROWS = 20
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Drift:
    blocks: Codes
    """The middle row of each block of time."""
    medians: pd.DataFrame
    """Blocks x tags, in standard deviations from the training mean."""
    lately: pd.Series[float]
    """The same for the last quarter, the largest first."""
    normal_share: float

    @property
    def moved(self) -> dict[str, float]:
        return {str(tag): size for tag, size in self.lately.items() if abs(size) > MOVED}


def normal_rows(record: Record, entries: Sequence[Entry]) -> Mask:
    """The rows outside events, and those that a person has called a false alarm."""
    normal = ~np.isnan(record.column("health"))
    for each in entries:
        is_fault = each.judgement == "real" or (each.found and each.judgement is None)
        if each.event.kind == "alarm" and is_fault:
            normal[record.rows_in(each.event.span)] = False
    return normal


def drift(record: Record, entries: Sequence[Entry]) -> Drift | None:
    """None where too few rows count as normal."""
    normal = normal_rows(record, entries)
    if record.model.modes:
        normal &= record.column("mode_state") != "transition"
    rows = np.flatnonzero(normal)
    if len(rows) < 2 * _FEWEST_BLOCK_ROWS:
        return None
    rows = rows[:: 1 + len(rows) // _SAMPLE_ROWS]
    mean, scale = record.normal(rows)
    deviations: Array = (record.readings(rows) - mean) / scale
    table, count = pd.DataFrame(deviations, columns=record.model.tags), _block_count(record)
    blocks = table.groupby(rows * count // record.rows).median().reindex(range(count))
    lately = table.tail(max(len(rows) // 4, _FEWEST_BLOCK_ROWS)).median().dropna()
    middles = (2 * np.arange(count) + 1) * record.rows // (2 * count)
    return Drift(middles, blocks, lately.sort_values(key=abs, ascending=False), normal.mean())


def _block_count(record: Record) -> int:
    return min(_BLOCKS, record.rows // _FEWEST_BLOCK_ROWS)
