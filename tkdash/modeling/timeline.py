"""Where rows lie in time: gaps, and periods."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import Array, Mask
from tkdash.errors import InputError
from tkdash.times import duration, duration_text, moment_text

Period = tuple[str, str]
"""Its first and last moment, both included: local times, or row numbers without stamps."""

_TICKS_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_GAP_STEPS = 5
_LEEWAY = 1.3
_SHIFT, _FEWEST_SHIFT_ROWS = 8 * 3600, 50


def clock(index: pd.Index) -> Array:
    """Seconds for time stamps, else row numbers; NaN for labels that say nothing about time."""
    if isinstance(index, pd.DatetimeIndex):
        return np.asarray(index.asi8 / _TICKS_A_SECOND[index.unit])
    if pd.api.types.is_numeric_dtype(index):
        return index.to_numpy(dtype=np.float64)
    return np.full(len(index), np.nan)


def record_clock(index: pd.Index, before: float = 0) -> Array:
    """`clock` or, where the labels say nothing about time, the rows' count after `before` rows."""
    times = clock(index)
    return before + np.arange(len(index), dtype=float) if np.isnan(times).any() else times


def usual_step(times: Array) -> float | None:
    steps = np.diff(times)
    steps = steps[steps > 0]
    return float(np.median(steps)) if steps.size else None


def is_gap(intervals: Array, step: float | None) -> Mask:
    return intervals > _GAP_STEPS * (step or np.inf)


class Pace(Struct, frozen=True):
    """The intervals between training rows. The learned dynamics hold at no other."""

    stamped: bool
    usual: float
    shortest: float
    longest: float

    def times(self, index: pd.Index) -> Array:
        """The rows' clock, or NaN where it is of another kind and so says nothing."""
        comparable = isinstance(index, pd.DatetimeIndex) == self.stamped
        return clock(index) if comparable else np.full(len(index), np.nan)

    def own_clock(self, index: pd.Index, before: float = 0) -> Array:
        """`times` or, where they say nothing, a usual step for each row after `before` rows."""
        times = self.times(index)
        return (before + np.arange(len(index))) * self.usual if np.isnan(times).any() else times

    def text(self, length: float) -> str:
        return duration_text(length) if self.stamped else f"{length:g} row{'s' * bool(length != 1)}"

    def breaks(self, times: Array, before: float = np.nan) -> Mask:
        """The rows that come sooner or later after the row before than in training."""
        return self.is_off(times - np.concatenate([[before], times[:-1]]))

    def is_off(self, intervals: Array) -> Mask:
        return np.asarray((intervals < self.shortest) | (intervals > self.longest))

    def length(self, given: str, what: str) -> float:
        """On the clock: from a time such as "2h", or a number of rows where there are no stamps."""
        if self.stamped:
            return duration(given, what)
        if not given.strip().removesuffix(".0").isdecimal():
            raise InputError(f"{what} must be a number of rows, as there are no time stamps.")
        return float(given)

    def shift_rows(self, standing_after: str | None) -> int:
        """By default 8 hours. However long, the means of a shift need some rows."""
        if standing_after is None:
            return max(round(_SHIFT / self.usual) * self.stamped, _FEWEST_SHIFT_ROWS)
        length = self.length(standing_after, "The time until a change stands")
        return max(round(length / self.usual), _FEWEST_SHIFT_ROWS)


def pace_of(index: pd.Index) -> Pace:
    times, stamped = clock(index), isinstance(index, pd.DatetimeIndex)
    step, intervals = usual_step(times) or 1.0, np.diff(times)
    unbroken = intervals[(intervals >= 0) & ~is_gap(intervals, step)]
    shortest, longest = np.quantile(np.append(unbroken, step), [0.01, 0.99]).tolist()
    return Pace(stamped, step, shortest / _LEEWAY, min(longest * _LEEWAY, _GAP_STEPS * step))


def even_pace(seconds: float) -> Pace:
    return Pace(True, seconds, seconds / _LEEWAY, seconds * _LEEWAY)


def local_time(index: pd.Index) -> pd.Index:
    """The index as the plant's wall clock shows it."""
    return index.tz_localize(None) if isinstance(index, pd.DatetimeIndex) else index


def in_periods(index: pd.Index, normal: Sequence[Period], excluded: Sequence[Period]) -> Mask:
    """The rows in a normal period, or all where none is given, less the excluded ones."""
    index = local_time(index)
    chosen = np.full(len(index), not normal)
    for periods, value in ((normal, True), (excluded, False)):
        for period in periods:
            first, last = (parse_moment(index, text) for text in period)
            if first > last:  # type: ignore[operator]
                raise InputError(f"The period {period[0]} to {period[1]} ends before it starts.")
            chosen[(index >= first) & (index <= last)] = value
    return chosen


def parse_moment(index: pd.Index, text: str) -> pd.Timestamp | float:
    stamped = isinstance(index, pd.DatetimeIndex)
    try:
        moment = (
            pd.to_datetime(text, format="ISO8601").tz_localize(None) if stamped else float(text)
        )
    except ValueError:
        moment = np.nan
    if pd.isna(moment):
        form = "a time such as 2026-03-01 14:00" if stamped else "a row number"
        raise InputError(f"Each end of a period must be {form}, not {text!r}.")
    return moment


def periods_of(index: pd.Index, spans: Iterable[Sequence[int]]) -> list[Period]:
    """Stretches of rows, each given by its first row and its end, as periods."""
    return [
        (moment_text(index[first], exact=True), moment_text(index[end - 1], exact=True))
        for first, end in spans
    ]
