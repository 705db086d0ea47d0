"""Time stamps as numbers that sort in the order in which things happened.

When a local clock is put back, one hour runs twice. A moment therefore counts
each hour of the clock twice: once for its first pass, and once for a second.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Moments = NDArray[np.int64]

HOUR = 3_600_000_000
"""In microseconds, as are clock readings here."""


def to_moments(clock: Moments, second_pass: NDArray[np.bool_] | bool = False) -> Moments:
    return np.asarray(clock + (clock // HOUR + second_pass) * HOUR, dtype=np.int64)


def to_clock(moments: Moments) -> Moments:
    return moments // (2 * HOUR) * HOUR + moments % HOUR


def in_second_pass(moments: Moments) -> NDArray[np.bool_]:
    return np.asarray(moments // HOUR % 2 == 1)


def union(parts: list[Moments]) -> Moments:
    """In order, and each once. np.unique hashes, which takes many times as long."""
    ordered = np.sort(np.concatenate(parts))
    return ordered[np.append(True, ordered[1:] != ordered[:-1])]


def clock_of(stamps: pd.DatetimeIndex) -> Moments:
    """In UTC where the stamps have a zone."""
    return stamps.to_numpy("datetime64[us]").view(np.int64)


def second_passes(clock: Moments) -> NDArray[np.bool_]:
    """The rows, in file order, that follow a step back within one hour of a changeover night."""
    steps, hours = np.diff(clock, prepend=clock[:1] - 1), clock // HOUR
    repeated = np.zeros(len(clock), dtype=bool)
    back = np.flatnonzero((steps <= 0) & (hours == np.roll(hours, 1)))
    # Shuffled rows step back all the time, and say nothing about the clock.
    if not back.size or np.count_nonzero(steps < 0) > max(len(clock) // 10, 2):
        return repeated
    when = pd.DatetimeIndex(clock[back].view("datetime64[us]"))
    hourly = np.median(steps) >= HOUR / 2
    is_change = (steps[back] < -HOUR / 3) | (hourly & (when.day_of_week == 6))
    back = back[is_change & when.month.isin([3, 4, 9, 10, 11]) & (when.hour <= 3)]
    # A clock goes back once in a night; more such steps are rows out of order.
    for row in back[~pd.Index(hours[back] // 24).duplicated(keep=False)]:
        repeated[row:] |= np.logical_and.accumulate(hours[row:] == hours[row])
    return repeated
