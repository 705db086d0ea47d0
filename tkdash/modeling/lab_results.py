"""Quality values, moved to the process rows that they belong with."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import Array, Mask
from tkdash.analytics.quality import lab
from tkdash.analytics.settings import Settings
from tkdash.modeling.columns import Columns
from tkdash.modeling.timeline import Pace

_FEWEST_TO_JUDGE = 20


class Matched(NamedTuple):
    results: Array
    """Each in the row that it is matched with, and NaN elsewhere."""
    lab: lab.Lab
    notes: list[str]


def match_results(
    columns: Columns, times: Array, usable: Mask, given: Settings, pace: Pace
) -> Matched:
    """Each quality tag by itself. `usable` marks the rows that have process readings."""

    def steps(text: str | None, what: str) -> float:
        return 0.0 if text is None else pace.length(text, what) / pace.usual

    measured, rows = columns.measured, np.flatnonzero(usable)
    is_asked = given.lab_delay is not None or given.lab_window is not None
    # The papers' limits are for exactly the rows given.
    is_free = (is_asked or given.limits == "calibrated") and len(rows) > 1
    timing = lab.Lab(
        step=pace.usual,
        delays=np.full(measured.shape[1], steps(given.lab_delay, "The lab delay")),
        is_held=np.array([is_free and lab.is_held(each) for each in measured.T], dtype=bool),
        window=steps(given.lab_window, "The averaging window"),
        turnaround=steps(given.lab_turnaround, "The lab's turnaround"),
    )
    clock = timing.clock(times, {})
    matched, samples, notes = measured.copy(), timing.new_results(measured, {}), []
    for at, tag in enumerate(columns.quality if is_free else ()):
        found = np.flatnonzero(~np.isnan(samples[:, at] if timing.is_held[at] else measured[:, at]))
        if len(found) < _FEWEST_TO_JUDGE or not (is_asked or 2 * len(found) < len(rows)):
            continue
        wild = lab.wild_results(measured[found, at])
        results, stamps = measured[found[~wild], at], clock[found[~wild]]
        if given.lab_delay is None:
            readings = columns.process if usable.all() else columns.process[rows]
            timing.delays[at] = lab.suggest_delay(readings, clock[rows], results, stamps)
        places = lab.rows_before(clock[rows], stamps - timing.delays[at])
        matched[:, at] = np.nan
        matched[rows[places[places >= 0]], at] = results[places >= 0]

        delay = timing.delays[at] * pace.usual
        when = f"{pace.text(delay)} earlier" if delay else "at its time"
        notes.append(
            f"{tag} is learned from {np.sum(places >= 0):,} results"
            + ", not from their held copies" * bool(timing.is_held[at])
            + f", and without {wild.sum()} far beyond the others" * bool(wild.any())
            + f". Each is matched with the process {when}"
            + ", as the data suggests" * (given.lab_delay is None)
            + f", averaged over {pace.text(timing.window * pace.usual)}" * bool(timing.window)
            + "."
        )
    return Matched(matched, timing, notes)
