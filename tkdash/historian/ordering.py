"""Rows in order of time."""

import numpy as np
import pandas as pd

from tkdash.errors import InputError
from tkdash.historian.report import Report

_MOMENT = np.dtype("datetime64[us]")
_HOUR = np.timedelta64(1, "h")


def in_time_order(frame: pd.DataFrame, report: Report) -> pd.DataFrame:
    """Oldest first, without repeated rows, and with the repeated autumn hour left as it ran."""
    steps = np.diff(frame.index.to_numpy(_MOMENT))
    if (steps > np.timedelta64(0)).all():
        return frame
    if (steps < np.timedelta64(0)).sum() > (steps > np.timedelta64(0)).sum():
        report.assumed.append("The file runs newest first, and was turned round.")
        frame = frame.iloc[::-1]

    stamps = pd.DatetimeIndex(frame.index)
    changes = _clock_changes(stamps)
    if changes.any():
        report.assumed.append("The clock was put back. Both passes of that hour are kept in order.")
    # Each pass of the hour gets its own stretch of a steadily running clock.
    steady = stamps.to_numpy(_MOMENT) + changes.cumsum() * _HOUR
    if (np.diff(steady) < np.timedelta64(0)).any():
        report.assumed.append("The rows were sorted by time.")
        order = np.argsort(steady, kind="stable")
        frame, steady = frame.iloc[order], steady[order]

    shared = np.flatnonzero(pd.Index(steady).duplicated(keep=False))
    repeats = shared[frame.iloc[shared].set_axis(steady[shared]).reset_index().duplicated()]
    if repeats.size:
        report.dropped.append(f"Rows dropped as exact repeats: {repeats.size:,}.")
    kept = np.delete(np.arange(len(frame)), repeats)
    return frame.iloc[kept]


def in_timezone(frame: pd.DataFrame, timezone: str) -> pd.DataFrame:
    stamps = pd.DatetimeIndex(frame.index)
    try:
        if stamps.tz is not None:
            return frame.set_axis(stamps.tz_convert(timezone))
        return frame.set_axis(stamps.tz_localize(timezone, ambiguous="infer"))
    except (KeyError, ValueError) as error:
        raise InputError(
            f"The times do not fit the time zone {timezone!r} ({error}). "
            "Give the plant's zone, such as 'Europe/Berlin'."
        ) from error


def _clock_changes(stamps: pd.DatetimeIndex) -> np.ndarray:
    """Where a local clock steps back by about an hour, in the night of a clock-change season."""
    steps = np.diff(stamps.to_numpy(_MOMENT), prepend=stamps[:1].to_numpy(_MOMENT))
    forward = steps[steps > np.timedelta64(0)]
    if stamps.tz is not None or not forward.size:
        return np.zeros(len(stamps), dtype=bool)
    usual = np.median(forward)
    back = (steps > -_HOUR) & (steps <= np.minimum(2 * usual - _HOUR, np.timedelta64(0)))
    back[0] = False
    season = stamps.month.isin([3, 4, 9, 10, 11]) & (stamps.day_of_week == 6)
    changes: np.ndarray = back & season & (stamps.hour <= 3) & (usual <= _HOUR)
    # A clock goes back once in a night; more such steps are rows out of order.
    days = stamps[changes].normalize()
    changes[np.flatnonzero(changes)[days.duplicated(keep=False)]] = False
    return changes
