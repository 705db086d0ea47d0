"""A data set scored by a model, ready to be shown."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tkdash.analytics.arrays import Array, Mask, chunks
from tkdash.errors import InputError
from tkdash.modeling.model import Model
from tkdash.modeling.tags import locate, readings
from tkdash.web.figures.axis import TimeAxis, time_axis

LASTING_ROWS = 3
"""A shorter alarm may well be the 1% of normal rows that pass a limit."""


@dataclass(frozen=True)
class Run:
    model: Model
    frame: pd.DataFrame
    scores: pd.DataFrame
    units: dict[str, str]
    axis: TimeAxis
    alarms: NDArray[np.intp]
    """The first row and the end of each unbroken alarm."""

    @property
    def rows(self) -> int:
        return len(self.scores)

    @property
    def lasting_alarms(self) -> NDArray[np.intp]:
        return self.alarms[self.alarms[:, 1] - self.alarms[:, 0] >= LASTING_ROWS]

    @cached_property
    def quality(self) -> dict[str, tuple[Array, Array | None]]:
        """Each quality tag as predicted, and as measured if the data set holds it.

        Grades differ by far more than quality varies within one, so each mode's mean is taken off.
        """
        model, series = self.model, {}
        for position, tag in enumerate(model.quality):
            usual, measured = np.zeros(1), None
            if len(model.modes) > 1:
                means = [each.quality_scaling.mean[position] for each in model.monitor.detectors]
                usual = np.append(means, np.nan)[self.scores["mode"].cat.codes]
            with suppress(InputError):
                column = locate(self.frame.columns.tolist(), [tag])
                measured = readings(self.frame, column)[:, 0] - usual
            series[tag] = (self.column(f"{tag}_predicted") - usual, measured)
        return series

    @cached_property
    def ribbon(self) -> Array:
        """Each row's mode, or after the modes a code for a transition and one for no fit."""
        mode, state = (self.scores[name].cat.codes.to_numpy() for name in ("mode", "mode_state"))
        codes = np.where(state > 0, len(self.model.modes) - 1 + state, mode)
        return np.where(codes < 0, np.nan, codes)

    @cached_property
    def by_mode(self) -> list[tuple[Array, Mask]]:
        """For SM-KPCA, every row's statistics under each mode's model, and that mode's rows."""
        if not self.model.method.shared:
            return []
        values, result = self.model.readings(self.frame), []
        for code, detector in enumerate(self.model.monitor.detectors):
            pieces = [detector.project(values[chunk]).statistics for chunk in chunks(self.rows)]
            statistics = np.vstack(pieces)
            statistics[np.isnan(self.column("health"))] = np.nan
            in_mode = (self.scores["mode"].cat.codes == code) & (
                self.scores["mode_state"] != "transition"
            )
            result.append((statistics, in_mode.to_numpy()))
        return result

    def row_count(self, text: str | None) -> int:
        """A number of rows from an address; all of them where it names none."""
        return min(max(int(text[:12]), 1), self.rows) if text and text.isdecimal() else self.rows

    def column(self, name: str) -> Array:
        return self.scores[name].to_numpy()


def score_run(model: Model, frame: pd.DataFrame, units: dict[str, str]) -> Run:
    scores = model.score(frame)
    edges = np.flatnonzero(np.diff(scores["alarm"].to_numpy(), prepend=False, append=False))
    return Run(model, frame, scores, units, time_axis(frame.index), edges.reshape(-1, 2))
