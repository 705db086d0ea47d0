"""A fitted model, as users hold it."""

import os
from contextlib import nullcontext

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes, chunks
from tkdash.analytics.contributions import row_by_row
from tkdash.analytics.dead_sensors import StuckWatch
from tkdash.analytics.detector import Scored
from tkdash.analytics.kernels import Gaussian
from tkdash.analytics.methods import METHODS, Method
from tkdash.analytics.monitor import Monitor, Placed
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.analytics.settings import Settings
from tkdash.analytics.training import Assessment
from tkdash.errors import InputError
from tkdash.modeling import archive
from tkdash.modeling.modes import Label
from tkdash.modeling.score_table import as_table, score_columns
from tkdash.modeling.tags import locate, readings, require_table
from tkdash.modeling.timeline import Pace, Period

_PIECE_CELLS = 2**22


class Model(Struct, frozen=True, eq=False):
    """A model of normal operation. `tkdash.fit` and `tkdash.load` return one."""

    settings: Settings
    """As asked for. `width`, `components` and `residual_components` give what was used,
    in the first mode where there are several."""
    tags: list[str]
    quality: list[str]
    modes: list[Label]
    left_out: dict[str, str]
    """Tags that the fit could not use, each with the reason."""
    suspect: list[Period]
    """Training stretches that were left out as shutdowns or upsets."""
    notes: list[str]
    matches_lab: bool
    pace: Pace
    stuck_after: Array
    """The repeats after which each tag counts as dead, and so as missing."""
    monitor: Monitor
    assessments: list[Assessment]
    """One for each mode, or a single one."""

    def __repr__(self) -> str:
        return f"<{self.summary}>"

    @property
    def summary(self) -> str:
        used = {"c": self.width, "A": self.components, "Ar": self.residual_components}
        details = [f"{name} = {value:g}" for name, value in used.items() if value]
        if len(self.modes) > 1:
            details = [f"{len(self.modes)} modes"]
        if self.method.shared:
            details += [f"λ = {1 - self.settings.mu:g}", f"μ = {self.settings.mu:g}"]
        size = f"{len(self.tags)} tags on {self.rows:,} rows"
        return f"{self.method.label} of {size} ({', '.join(details)})"

    @property
    def rows(self) -> int:
        return sum(assessment.rows for assessment in self.assessments)

    @property
    def method(self) -> Method:
        return METHODS[self.settings.method]

    @property
    def width(self) -> float | None:
        kernel = self.monitor.detectors[0].kernel
        return kernel.width if isinstance(kernel, Gaussian) else None

    @property
    def components(self) -> int:
        return sum(self.monitor.detectors[0].projection.sizes) - (self.residual_components or 0)

    @property
    def residual_components(self) -> int | None:
        return self.monitor.detectors[0].projection.sizes[-1] if self.method.total else None

    @property
    def q2(self) -> dict[str, float]:
        """The share of each quality tag's variance that is predicted on held-out time.

        Where there are modes, it is the share within the mode that does worst.
        """
        worst = np.min([assessment.q2 for assessment in self.assessments], axis=0)
        return dict(zip(self.quality, worst.tolist(), strict=True))

    def score(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The statistics, limits, health and verdict of each row. Tags are matched by name."""
        return self.stream().score(frame)

    def stream(self) -> Stream:
        """A scorer for rows that arrive piece by piece."""
        return Stream(self)

    @single_threaded_blas()
    def contributions(
        self, frame: pd.DataFrame, statistic: str = "health", *, signed: bool = False
    ) -> pd.DataFrame:
        """Rows x tags: each tag's part in the health index, or in one of the statistics.

        A row's parts add up to that statistic. With `signed`, a tag that reads low is negative.
        """
        stream, position = self.stream(), self.position_of(statistic)
        values, times = stream.unstuck(self.readings(frame)), self.pace.times(frame.index)
        scored, placed = stream.advance(values, times)
        parts = row_by_row(
            self.monitor, values, self.pace.breaks(times), placed.scored_by, position
        )
        parts *= (scored.health if position is None else scored.statistics[:, position])[:, None]
        parts = parts if signed else np.abs(parts, out=parts)
        return pd.DataFrame(parts, frame.index, self.tags, copy=False)

    def position_of(self, statistic: str) -> int | None:
        """Among the method's statistics; None for the health index."""
        names = self.method.statistics
        if statistic not in ("health", *names):
            raise InputError(
                f"There is no statistic {statistic!r}. Use health, {', '.join(names)}."
            )
        return None if statistic == "health" else names.index(statistic)

    def readings(self, frame: pd.DataFrame) -> Array:
        """The process tags' values, in the model's order."""
        require_table(frame)
        return readings(frame, locate(frame.columns.tolist(), self.tags))

    def mode_codes(self, scores: pd.DataFrame) -> Codes:
        """Each scored row's position in `modes`: -1 where none is named, and 0 without modes."""
        if not self.modes:
            return np.zeros(len(scores), dtype=np.intp)
        return np.asarray(scores["mode"].cat.codes, dtype=np.intp)

    def save(self, path: str | os.PathLike[str]) -> None:
        archive.write(self, path)


class Stream:
    """Scores consecutive pieces exactly as `Model.score` scores the whole."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._state = model.monitor.fresh_state()
        self._last_time = np.nan
        self._columns: pd.Index | None = None
        self._positions: list[int] = []
        self._watch = StuckWatch(model.stuck_after)

    def score(self, frame: pd.DataFrame) -> pd.DataFrame:
        model = self._model
        require_table(frame)
        # A live feed gives the same columns row after row.
        if not frame.columns.equals(self._columns):
            self._positions, self._columns = (
                locate(frame.columns.tolist(), model.tags),
                frame.columns,
            )
        # In pieces, so that a long table is never copied whole.
        size, times = 1 + _PIECE_CELLS // len(model.tags), model.pace.times(frame.index)
        pieces = []
        for rows in chunks(max(len(frame), 1), size=size):
            values = readings(frame if len(frame) <= size else frame.iloc[rows], self._positions)
            pieces.append(score_columns(model, *self.advance(self.unstuck(values), times[rows])))
        columns = pieces[0]
        if pieces[1:]:
            columns = {name: np.concatenate([each[name] for each in pieces]) for name in columns}
        return as_table(model, columns, frame.index)

    def unstuck(self, values: Array) -> Array:
        """The next rows' readings, with NaN for a sensor that has stopped moving."""
        stuck = self._watch.stuck(values)
        return np.where(stuck, np.nan, values) if stuck.any() else values

    def advance(self, values: Array, times: Array) -> tuple[Scored, Placed]:
        """`score` on arrays."""
        monitor = self._model.monitor
        if not len(values):
            # A blank row gives the columns their types.
            blank = np.full((1, values.shape[1]), np.nan)
            scored, placed, _ = monitor.score(blank, np.ones(1, dtype=bool), self._state)
            return Scored._make(a[:0] for a in scored), Placed._make(a[:0] for a in placed)
        restart, self._last_time = self._model.pace.breaks(times, self._last_time), times[-1]
        with single_threaded_blas() if len(values) > 1 else nullcontext():
            scored, placed, self._state = monitor.score(values, restart, self._state)
        return scored, placed


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `Model.save` wrote."""
    return archive.read(path, Model)
