"""Lab results beside what was predicted for their samples."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Codes, Mask
from tkdash.analytics.quality.lab import rows_before, window_means
from tkdash.analytics.quality.lags import rows_from
from tkdash.modeling.model import Model
from tkdash.modeling.tags import readings

_FEWEST = 5


class Errors(NamedTuple):
    """Root mean squares, in the tag's units."""

    predicted: float
    last_result: float
    """Of taking the last known result for the present quality."""


class Checks(NamedTuple):
    rows: Codes
    """Where each result's sample was made."""
    results: Array
    predicted: Array
    """Before that result was known."""
    last: Array
    wild: Mask

    @property
    def errors(self) -> Errors | None:
        judged = ~np.isnan(self.last) & ~self.wild
        if judged.sum() < _FEWEST:
            return None
        misses = np.array([self.predicted, self.last])[:, judged] - self.results[judged]
        return Errors(*np.sqrt(np.mean(misses**2, axis=1)).tolist())


def lab_checks(model: Model, frame: pd.DataFrame, scores: pd.DataFrame, tag: str) -> Checks:
    lab, position = model.lab, model.quality.index(tag)
    frame = model.completed(frame)
    values = readings(frame, model.positions_in(frame)[-len(model.quality) :])
    results = lab.new_results(values, {})[:, position]
    clock, stamped = model.clock(frame.index), ~np.isnan(results)
    results, stamps = results[stamped], clock[stamped]
    predicted = scores[f"{tag}_predicted"].to_numpy()
    scored = np.flatnonzero(~np.isnan(predicted))
    if not scored.size:
        return Checks(scored, results[:0], results[:0], results[:0], stamped[:0])

    known = rows_from(clock, stamps + lab.turnaround)
    wild = np.append(scores[f"{tag}_wild"].to_numpy(), False)[known]
    at = rows_before(clock[scored], stamps - lab.delays[position])
    rows, matched = scored[at], at >= 0
    last = np.append(np.nan, results[~wild])[known[~wild].searchsorted(rows)]
    then = window_means(predicted[scored, None], clock[scored], at, lab.window)[:, 0]
    return Checks._make(each[matched] for each in (rows, results, then, last, wild))
