"""Models side by side on data with marked faults."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Mask, stretches
from tkdash.errors import InputError
from tkdash.modeling.report_card import LASTING_ROWS
from tkdash.modeling.tags import locate
from tkdash.modeling.timeline import Period, clock, in_periods
from tkdash.times import duration_text

_HEALTHY = ["", "0", "0.0", "normal", "ok", "false", "no", "none", "good"]


def faulty_rows(frame: pd.DataFrame, periods: Sequence[Period], tag: str | None) -> Mask:
    """The rows in the periods, and those where the tag is anything but 0, empty or "normal"."""
    faulty = in_periods(frame.index, periods, []) if periods else np.zeros(len(frame), dtype=bool)
    if periods and not faulty.any():
        raise InputError("No row lies in the marked faults. Check their times.")
    if tag:
        codes, labels = pd.factorize(frame.iloc[:, locate(frame.columns.tolist(), [tag])[0]])
        is_fault = [str(label).strip().lower() not in _HEALTHY for label in labels]
        faulty |= np.array([*is_fault, False])[codes]
    return faulty


def judge(scores: pd.DataFrame, faulty: Mask, unseen: Mask | bool = True) -> dict[str, str]:
    """One model's row of the backtest. False alarms count only on `unseen` normal rows.

    A fault is found by its first lasting alarm, so that a chance exceedance earns nothing.
    """
    alarm, scored = scores["alarm"].to_numpy(), scores["health"].notna().to_numpy()
    lasting = np.zeros(len(alarm), dtype=bool)
    for start, stop in stretches(alarm).tolist():
        lasting[start:stop] = stop - start >= LASTING_ROWS
    times, faults = clock(scores.index), stretches(faulty).tolist()
    delays = [
        times[start + found[0]] - times[start]
        for start, stop in faults
        if (
            found := np.flatnonzero(
                (lasting if stop - start >= LASTING_ROWS else alarm)[start:stop]
            )
        ).size
    ]

    def share(rows: Mask) -> str:
        return f"{alarm[rows].mean():.1%}" if rows.any() else "–"

    delay = "–"
    if delays:
        middle = float(np.median(delays))
        stamped = isinstance(scores.index, pd.DatetimeIndex)
        delay = duration_text(middle) if stamped else f"{middle:g} rows"
    return {
        "Faulty rows detected": share(faulty & scored),
        "False alarms": share(~faulty & scored & unseen),
        "Faults found": f"{len(delays)} of {len(faults)}",
        "Median delay": delay,
    }
