"""Models side by side on data with marked faults."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Mask, stretches
from tkdash.errors import InputError
from tkdash.modeling.score_table import events_in
from tkdash.modeling.tags import locate
from tkdash.modeling.timeline import Period, clock, in_periods
from tkdash.times import duration_text

JUDGED = ["health", "verdict", "raised_by"]
"""The columns of the scores that `judge` needs."""

_HEALTHY = ["", "0", "0.0", "normal", "ok", "false", "no", "none", "good"]


def rows_in_faults(index: pd.Index, periods: Sequence[Period]) -> Mask:
    """The rows in the periods, of which there must be some."""
    faulty = ~in_periods(index, [], periods)
    if periods and not faulty.any():
        raise InputError("No row lies in the marked faults. Check their times.")
    return faulty


def labelled_rows(frame: pd.DataFrame, tag: str | None) -> Mask:
    """Where the tag is anything but 0, empty or "normal"."""
    if not tag:
        return np.zeros(len(frame), dtype=bool)
    codes, labels = pd.factorize(frame.iloc[:, locate(frame.columns.tolist(), [tag])[0]])
    is_fault = [str(label).strip().lower() not in _HEALTHY for label in labels]
    return np.array([*is_fault, False]).take(codes)


def judge(scores: pd.DataFrame, faulty: Mask, unseen: Mask | bool = True) -> dict[str, str]:
    """One model's row of the backtest. False alarms count only on `unseen` normal rows.

    A fault is found by the event that would have notified someone. Once that has become a standing
    change, the fault's rows still count as detected.
    """
    health = scores["health"]
    alarm, scored = health.to_numpy() > 1, health.notna().to_numpy()
    in_event = np.zeros(len(alarm), dtype=bool)
    for rows in events_in(scores):
        in_event[rows] = alarm[rows]
    times, faults = clock(health.index), stretches(faulty).tolist()
    delays = [
        times[start + found[0]] - times[start]
        for start, stop in faults
        if (found := np.flatnonzero(in_event[start:stop])).size
    ]
    shown = alarm | faulty & (scores["verdict"] == "changed").to_numpy()

    def share(rows: Mask) -> str:
        return f"{shown[rows].mean():.1%}" if rows.any() else "–"

    delay = "–"
    if delays:
        middle = float(np.median(delays))
        stamped = isinstance(health.index, pd.DatetimeIndex)
        delay = duration_text(middle) if stamped else f"{middle:g} rows"
    return {
        "Faulty rows detected": share(faulty & scored),
        "False alarms": share(~faulty & scored & unseen),
        "Faults found": f"{len(delays)} of {len(faults)}",
        "Median delay": delay,
    }
