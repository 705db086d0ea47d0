"""Rows on a time axis, thinned to what a screen can show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tkdash.analytics.arrays import Array
from tkdash.modeling.timeline import (
    Period,
    clock,
    is_gap,
    local_time,
    parse_moment,
    periods_of,
    usual_step,
)
from tkdash.times import moment_text

Rows = NDArray[np.intp]
Points = tuple[Rows, Array]

BUCKETS = 400
"""About one for every three pixels. Each gives its lowest and its highest point."""
_UNTHINNED_ROWS = 1400


@dataclass(frozen=True)
class TimeAxis:
    index: pd.Index
    steady: Array
    """A clock that never runs back, for searching."""
    step: float

    @property
    def stamped(self) -> bool:
        return isinstance(self.index, pd.DatetimeIndex)

    @property
    def layout(self) -> dict[str, Any]:
        return {"type": "date"} if self.stamped else {"type": "linear", "tickformat": "d"}

    def x(self, rows: Rows | list[int]) -> list[Any]:
        # Plotly would shift numeric times into the browser's zone, and leaves text as it is.
        values = self.index.to_numpy()[rows]
        shown = np.datetime_as_string(values, "ms") if self.stamped else values
        return list(shown.tolist())

    def text(self, row: int) -> str:
        return moment_text(self.index[row]) if self.stamped else f"row {self.index[row]}"

    def period(self, rows: slice) -> Period:
        return periods_of(self.index, [(rows.start, rows.stop)])[0]

    def rows_between(self, first: object, last: object) -> slice:
        """The rows between two positions that Plotly reports; at least two, to draw a line."""
        ends = clock(pd.Index([parse_moment(self.index, str(end)) for end in (first, last)]))
        start = int(np.searchsorted(self.steady, ends.min(), "left"))
        stop = int(np.searchsorted(self.steady, ends.max(), "right"))
        start = max(min(start, len(self.index) - 2), 0)
        return slice(start, min(max(stop, start + 2), len(self.index)))

    def row_at(self, position: object) -> int:
        moment = clock(pd.Index([parse_moment(self.index, str(position))]))[0]
        return min(int(np.searchsorted(self.steady, moment - 5e-4)), len(self.index) - 1)

    def line(self, values: Array, rows: slice, bucket: int) -> Points:
        """The points of a line, with NaN where time has a gap."""
        picked = rows.start + extremes(values[rows], bucket)
        before = self.steady[max(rows.start - 1, 0)]
        gaps = np.flatnonzero(
            is_gap(np.diff(self.steady[picked], prepend=before), self.step * bucket)
        )
        return np.insert(picked, gaps, picked[gaps]), np.insert(values[picked], gaps, np.nan)


def time_axis(index: pd.Index) -> TimeAxis:
    index = local_time(index)
    times = clock(index)
    return TimeAxis(index, np.maximum.accumulate(times), usual_step(times) or 1.0)


def bucket_size(rows: int) -> int:
    return 1 if rows <= _UNTHINNED_ROWS else -(-rows // BUCKETS)


def extremes(values: Array, bucket: int) -> Rows:
    """The positions of each bucket's lowest and highest value, so that no spike is lost."""
    if bucket <= 1:
        return np.arange(len(values))
    whole = len(values) // bucket * bucket
    found = []
    for first, buckets in ((0, values[:whole].reshape(-1, bucket)), (whole, values[None, whole:])):
        if buckets.size:
            starts = first + bucket * np.arange(len(buckets))
            found += [
                starts + _extreme(buckets, np.argmin, np.inf),
                starts + _extreme(buckets, np.argmax, -np.inf),
            ]
    return np.unique(np.concatenate(found))


def _extreme(buckets: Array, find: Callable[..., Rows], worst: float) -> Rows:
    """NumPy takes NaN for the extreme, so only the buckets where it did are searched again."""
    found = find(buckets, axis=1)
    gaps = np.isnan(buckets[np.arange(len(buckets)), found])
    found[gaps] = find(np.nan_to_num(buckets[gaps], nan=worst), axis=1)
    return found


def zoomed_range(relayout: dict[str, Any] | None) -> tuple[Any, Any] | None:
    """The time range that a relayout event zooms to."""
    event = relayout or {}
    if "xaxis.range[0]" in event and "xaxis.range[1]" in event:
        return event["xaxis.range[0]"], event["xaxis.range[1]"]
    return None
