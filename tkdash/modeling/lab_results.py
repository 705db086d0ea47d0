"""Quality values, moved to the process rows that they belong with."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from tkdash.analytics import lab
from tkdash.analytics.arrays import Array, Mask
from tkdash.errors import InputError
from tkdash.modeling.timeline import usual_step
from tkdash.times import duration, duration_text

Length = str | float | timedelta
"""A length of time such as "2h", or a number of rows where there are no time stamps."""

_NEAR_STEPS = 5


@dataclass(frozen=True)
class LabSettings:
    delay: Length | None = None
    window: Length | None = None


@dataclass(frozen=True)
class Matched:
    quality: Array
    """Each result in the row that it is matched with, and NaN elsewhere."""
    window: float
    notes: list[str]


def match_results(
    process: Array, quality: Array, times: Array, usable: Mask, given: LabSettings, *, stamped: bool
) -> Matched:
    """`usable` marks the rows that have process readings."""

    def length(value: Length, what: str) -> float:
        if stamped:
            return duration(value if isinstance(value, timedelta) else str(value), what)
        if not str(value).strip().removesuffix(".0").isdecimal():
            raise InputError(f"{what} must be a number of rows, as there are no time stamps.")
        return float(str(value))

    def text(value: float) -> str:
        return duration_text(value) if stamped else f"{value:g} rows"

    samples = lab.real_samples(quality)
    found = np.flatnonzero(~np.isnan(samples).any(axis=1))
    is_sparse = 2 * len(found) < usable.sum()
    if (not is_sparse and given == LabSettings()) or len(found) < 2 or usable.sum() < 2:
        return Matched(quality, 0, [])

    rows = np.flatnonzero(usable)
    step = usual_step(times[rows]) or 1.0
    if given.delay is None:
        readings = process if usable.all() else process[rows]
        delay = lab.suggest_delay(readings, times[rows], samples[found], times[found], step)
    else:
        delay = length(given.delay, "The lab delay")
    window = 0 if given.window is None else length(given.window, "The averaging window")

    places = lab.rows_before(times[rows], times[found] - delay, _NEAR_STEPS * step)
    matched = np.full(quality.shape, np.nan)
    matched[rows[places[places >= 0]]] = samples[found[places >= 0]]
    note = f"Quality is learned from {np.sum(places >= 0):,} results"
    note += ", not from their held copies" if samples is not quality else ""
    note += (
        f". Each is matched with the process {f'{text(delay)} earlier' if delay else 'at its time'}"
    )
    note += ", as the data suggests" if given.delay is None else ""
    note += f", averaged over {text(window)}." if window else "."
    return Matched(matched, window, [note])
