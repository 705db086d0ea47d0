"""Quality values, moved to the process rows that they belong with."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics import lab
from tkdash.analytics.arrays import Array, Mask
from tkdash.analytics.settings import Settings
from tkdash.modeling.timeline import Pace, usual_step
from tkdash.times import duration_text

_NEAR_STEPS = 5


class Matched(NamedTuple):
    quality: Array
    """Each result in the row that it is matched with, and NaN elsewhere."""
    window: float
    notes: list[str]


def match_results(
    process: Array, quality: Array, times: Array, usable: Mask, given: Settings, pace: Pace
) -> Matched:
    """`usable` marks the rows that have process readings."""
    is_asked = given.lab_delay is not None or given.lab_window is not None
    # The papers' limits are for exactly the rows given.
    if not quality.size or not (is_asked or given.limits == "calibrated"):
        return Matched(quality, 0, [])

    def text(value: float) -> str:
        return duration_text(value) if pace.stamped else f"{value:g} rows"

    samples = lab.real_samples(quality)
    found = np.flatnonzero(~np.isnan(samples).any(axis=1))
    is_sparse = 2 * len(found) < usable.sum()
    if not (is_sparse or is_asked) or len(found) < 2 or usable.sum() < 2:
        return Matched(quality, 0, [])

    rows = np.flatnonzero(usable)
    step = usual_step(times[rows]) or 1.0
    if given.lab_delay is None:
        readings = process if usable.all() else process[rows]
        delay = lab.suggest_delay(readings, times[rows], samples[found], times[found], step)
    else:
        delay = pace.length(given.lab_delay, "The lab delay")
    window = (
        0 if given.lab_window is None else pace.length(given.lab_window, "The averaging window")
    )

    places = lab.rows_before(times[rows], times[found] - delay, _NEAR_STEPS * step)
    matched = np.full(quality.shape, np.nan)
    matched[rows[places[places >= 0]]] = samples[found[places >= 0]]
    note = f"Quality is learned from {np.sum(places >= 0):,} results"
    note += ", not from their held copies" if samples is not quality else ""
    note += (
        f". Each is matched with the process {f'{text(delay)} earlier' if delay else 'at its time'}"
    )
    note += ", as the data suggests" if given.lab_delay is None else ""
    note += f", averaged over {text(window)}." if window else "."
    return Matched(matched, window, [note])
