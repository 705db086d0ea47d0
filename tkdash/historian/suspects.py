"""Pointing out tags and readings that look wrong."""

import numpy as np
import pandas as pd

from tkdash.analytics.frozen import frozen_rows
from tkdash.analytics.screening import duplicates, is_constant, outage_rows, spikes
from tkdash.historian.report import Report


def point_out(frame: pd.DataFrame, report: Report) -> None:
    columns = {tag: frame[tag].to_numpy() for tag in frame.select_dtypes("number").columns}
    originals = duplicates(columns)
    for tag, values in columns.items():
        if why := _suspicion(values, originals.get(tag)):
            report.suspected[tag] = why
    report.outage_rows = int(outage_rows(list(columns.values()), len(frame)).sum())


def _suspicion(values: np.ndarray, original: str | None) -> str:
    known = values[~np.isnan(values)]
    if not known.size:
        return "no readings"
    if known.size > 1 and is_constant(known):
        return "constant"
    if original:
        return f"a duplicate of {original}"
    counts = {"frozen": frozen_rows(known).sum(), "absurd": spikes(known).sum()}
    return ", ".join(f"{what} in {count:,} rows" for what, count in counts.items() if count)
