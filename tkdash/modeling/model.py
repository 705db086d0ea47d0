"""A fitted model, as users hold it."""

import os

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import chunks
from tkdash.analytics.detector import Detector, Scored, Verdict
from tkdash.analytics.kernels import Gaussian
from tkdash.analytics.methods import METHODS, Method
from tkdash.analytics.settings import Settings
from tkdash.analytics.training import Assessment
from tkdash.modeling import archive
from tkdash.modeling.tags import locate, readings
from tkdash.modeling.timeline import clock, follows_gap

_VERDICTS = pd.CategoricalDtype([verdict.name.lower() for verdict in Verdict])


class Model(Struct, frozen=True, eq=False):
    """A model of normal operation. `tkdash.fit` and `tkdash.load` return one."""

    settings: Settings
    """As asked for. `width`, `components` and `residual_components` give what was used."""
    tags: list[str]
    quality: list[str]
    left_out: dict[str, str]
    """Tags that the fit could not use, each with the reason."""
    rows: int
    notes: list[str]
    step: float | None
    detector: Detector
    assessment: Assessment

    def __repr__(self) -> str:
        return f"<{self.summary}>"

    @property
    def summary(self) -> str:
        used = {"c": self.width, "A": self.components, "Ar": self.residual_components}
        settings = ", ".join(f"{name} = {value:g}" for name, value in used.items() if value)
        return f"{self.method.label} of {len(self.tags)} tags on {self.rows:,} rows ({settings})"

    @property
    def method(self) -> Method:
        return METHODS[self.settings.method]

    @property
    def width(self) -> float | None:
        kernel = self.detector.kernel
        return kernel.width if isinstance(kernel, Gaussian) else None

    @property
    def components(self) -> int:
        return sum(self.detector.projection.sizes) - (self.residual_components or 0)

    @property
    def residual_components(self) -> int | None:
        return self.detector.projection.sizes[-1] if self.method.total else None

    @property
    def q2(self) -> dict[str, float]:
        """The share of each quality tag's variance that is predicted on held-out time."""
        return dict(zip(self.quality, self.assessment.q2.tolist(), strict=True))

    def score(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The statistics, limits, health and verdict of each row. Tags are matched by name."""
        return self.stream().score(frame)

    def stream(self) -> "Stream":
        """A scorer for rows that arrive piece by piece."""
        return Stream(self)

    def contributions(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Rows x tags: each tag's part in the health index. The leading tag's equals it."""
        values = readings(frame, locate(frame.columns.tolist(), self.tags))
        health, memory = self.score(frame)["health"].to_numpy(), self.detector.fresh_memory()
        shares = self.detector.contributions(values, health, memory)
        return pd.DataFrame(shares, frame.index, self.tags)

    def save(self, path: str | os.PathLike[str]) -> None:
        archive.write(self, path)


class Stream:
    """Scores consecutive pieces exactly as `Model.score` scores the whole."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._memory = model.detector.fresh_memory()
        self._last_time = np.nan

    def score(self, frame: pd.DataFrame) -> pd.DataFrame:
        model = self._model
        values = readings(frame, locate(frame.columns.tolist(), model.tags))
        times = clock(frame.index)
        restart = follows_gap(times, model.step, self._last_time)
        pieces = []
        for chunk in chunks(len(values)):
            piece, self._memory = model.detector.score(values[chunk], restart[chunk], self._memory)
            pieces.append(piece)
            self._last_time = times[chunk][-1]
        if not pieces:
            blank = pd.DataFrame(np.nan, index=[0], columns=model.tags)
            return model.score(blank).iloc[:0].set_axis(frame.index)
        return _table(model, Scored(*map(np.concatenate, zip(*pieces, strict=True))), frame.index)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `Model.save` wrote."""
    return archive.read(path, Model)


def _table(model: Model, scored: Scored, index: pd.Index) -> pd.DataFrame:
    columns: dict[str, object] = {}
    for position, name in enumerate(model.method.statistics):
        columns[name] = scored.statistics[:, position]
        columns[f"{name}_limit"] = np.full(len(index), model.detector.limits[position])
    columns["health"] = scored.health
    columns["alarm"] = scored.health > 1
    columns["verdict"] = pd.Categorical.from_codes(scored.verdict, dtype=_VERDICTS)
    columns["missing"] = scored.missing
    for position, tag in enumerate(model.quality):
        columns[f"{tag}_predicted"] = scored.predicted[:, position]
    return pd.DataFrame(columns, index=index, copy=False)
