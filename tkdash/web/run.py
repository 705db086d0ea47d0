"""A data set scored by a model, ready to be shown."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tkdash.analytics.arrays import Array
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
    measured: dict[str, Array]
    """The quality tags that the data set holds."""
    axis: TimeAxis
    alarms: NDArray[np.intp]
    """The first row and the end of each unbroken alarm."""

    @property
    def rows(self) -> int:
        return len(self.scores)

    @property
    def lasting_alarms(self) -> NDArray[np.intp]:
        return self.alarms[self.alarms[:, 1] - self.alarms[:, 0] >= LASTING_ROWS]

    def column(self, name: str) -> Array:
        return self.scores[name].to_numpy()


def score_run(model: Model, frame: pd.DataFrame, units: dict[str, str]) -> Run:
    scores = model.score(frame)
    measured = {}
    for tag in model.quality:
        with suppress(InputError):
            measured[tag] = readings(frame, locate(frame.columns.tolist(), [tag]))[:, 0]
    edges = np.flatnonzero(np.diff(scores["alarm"].to_numpy(), prepend=False, append=False))
    return Run(model, frame, scores, units, measured, time_axis(frame.index), edges.reshape(-1, 2))
