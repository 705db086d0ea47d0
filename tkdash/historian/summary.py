"""A table at a glance."""

import numpy as np
import pandas as pd

from tkdash.historian.report import Report
from tkdash.times import moment_text


def extent(frame: pd.DataFrame) -> str:
    size = f"{len(frame):,} rows of {frame.shape[1]:,} tag{'s' * (frame.shape[1] != 1)}"
    if not isinstance(frame.index, pd.DatetimeIndex):
        return size
    return f"{size}, from {moment_text(frame.index[0])} to {moment_text(frame.index[-1])}"


def tag_summary(frame: pd.DataFrame, report: Report) -> pd.DataFrame:
    """A row per tag: its description, unit, readings, range, share missing, and any note."""

    def row(tag: str, column: pd.Series) -> tuple[object, ...]:
        count, note = int(column.count()), report.suspected.get(tag, "")
        lowest = highest = np.nan
        if isinstance(column.dtype, pd.CategoricalDtype):
            note = f"text, {column.nunique():,} states"
        elif count:
            lowest, highest = (end(column.to_numpy()) + 0.0 for end in (np.nanmin, np.nanmax))
        return (
            report.descriptions.get(tag, ""),
            report.units.get(tag, ""),
            count,
            lowest,
            highest,
            1 - count / len(column),
            note,
        )

    columns = ["description", "unit", "readings", "lowest", "highest", "missing", "note"]
    return pd.DataFrame([row(tag, frame[tag]) for tag in frame.columns], frame.columns, columns)
