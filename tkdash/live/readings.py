"""Single readings, as every feed gives them."""

import time
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tkdash.analytics.arrays import Array, Codes, Mask

Times = NDArray[np.int64]
"""Milliseconds since 1970, in UTC."""

NEVER = -(2**62)


class Readings(NamedTuple):
    """In any order, and perhaps repeated. Of two for one tag and time, the later one counts."""

    times: Times
    tags: Codes
    values: Array
    """NaN for a bad reading."""

    @classmethod
    def of_table(cls, times: Times, values: Array, tags: Iterable[int]) -> Self:
        columns = np.fromiter(tags, np.intp)
        return cls(np.repeat(times, len(columns)), np.tile(columns, len(times)), values.ravel())

    @classmethod
    def joined(cls, parts: Iterable[Readings]) -> Self:
        return cls(*map(np.concatenate, zip(NONE, *parts, strict=True)))

    def take(self, chosen: Mask | Codes) -> Readings:
        return Readings(self.times[chosen], self.tags[chosen], self.values[chosen])


NONE = Readings(np.empty(0, np.int64), np.empty(0, np.intp), np.empty(0))


class Held(NamedTuple):
    """Each tag's latest reading and its time: one row of them, or one for each of several times."""

    values: Array
    times: Times

    @classmethod
    def nothing(cls, tags: int) -> Self:
        return cls(np.full(tags, np.nan), np.full(tags, NEVER))


def held_at(times: Times, readings: Readings, before: Held) -> Held:
    """What each tag last read at each of the rising `times`. No value comes from the future."""
    readings = readings.take(np.argsort(readings.times, kind="stable"))
    rows = 1 + np.searchsorted(times, readings.times)
    due = np.flatnonzero((rows <= len(times)) & (readings.times >= before.times[readings.tags]))
    latest = np.full((1 + len(times), len(before.values)), -1)
    np.maximum.at(latest, (rows[due], readings.tags[due]), due)
    latest = np.maximum.accumulate(latest)[1:]
    return Held(
        np.where(latest < 0, before.values, np.append(readings.values, np.nan)[latest]),
        np.where(latest < 0, before.times, np.append(readings.times, NEVER)[latest]),
    )


def now() -> int:
    return time.time_ns() // 1_000_000


def as_index(times: Times, zone: str) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(times.view("datetime64[ms]"), tz="UTC", name="time").tz_convert(zone)
