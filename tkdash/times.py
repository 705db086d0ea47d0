"""Moments and lengths of time, as people write them."""

import re
from datetime import timedelta

import pandas as pd

from tkdash.errors import InputError

_UNITS = {"d": 86_400, "h": 3600, "min": 60, "s": 1, "ms": 0.001}


def duration(given: str | timedelta, what: str) -> float:
    """In seconds. A bare number other than 0 is refused, as it could be any unit."""
    text = re.sub(r"(?<=[\d ])d\b", "D", str(given).strip().lower())
    try:
        seconds = pd.Timedelta(text).total_seconds() if re.search(r"[a-zD]|^0$|:.*:", text) else -1
    except ValueError, OverflowError:
        seconds = -1
    if "," in text or not seconds >= 0:
        if isinstance(given, timedelta) and given >= timedelta(0):
            return given.total_seconds()
        raise InputError(f"{what} must be a length of time such as 30s, 5min or 2h, not “{given}”.")
    return seconds


def duration_text(seconds: float) -> str:
    for unit, size in _UNITS.items():
        if seconds >= size and abs(seconds / size - round(seconds / size)) < 1e-6:
            return f"{round(seconds / size)}{unit}"
    return f"{seconds:g}s"


def rough_duration(seconds: float) -> str:
    unit = next((unit for unit, size in _UNITS.items() if seconds >= 2 * size >= 2), "s")
    amount = seconds / _UNITS[unit]
    return f"{round(amount, int(unit != 'min' and amount < 10)):g} {unit}"


def moment_text(moment: object, *, exact: bool = False) -> str:
    """A time stamp without idle seconds, or a row number. `exact` keeps parts of a second."""
    if not isinstance(moment, pd.Timestamp):
        return str(moment)
    if exact and moment.microsecond:
        return f"{moment:%Y-%m-%d %H:%M:%S.%f}".rstrip("0")
    return f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00")
