"""A fitted model, as users hold it."""

import os
from collections import defaultdict
from functools import cached_property, partial

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.contributions import row_by_row, transients
from tkdash.analytics.evidence.specification import Specification
from tkdash.analytics.memory import Memories, Memory
from tkdash.analytics.methods import METHODS, Method
from tkdash.analytics.methods.kernels import Gaussian
from tkdash.analytics.monitor import Monitor
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.analytics.policy import Verdict
from tkdash.analytics.quality.lab import Lab
from tkdash.analytics.quality.learning import POOR_SKILL
from tkdash.analytics.settings import Settings
from tkdash.analytics.training import Assessment
from tkdash.errors import InputError
from tkdash.modeling import archive
from tkdash.modeling.calculations import completed, needed
from tkdash.modeling.modes import Label
from tkdash.modeling.running import Running
from tkdash.modeling.stream import Stream
from tkdash.modeling.tags import ABSENT, locate, readings, require_table
from tkdash.modeling.timeline import Pace, Period
lazy from tkdash.diagnosis.events import event_table
lazy from tkdash.modeling.upgrade import upgraded


class Model(Struct, frozen=True, eq=False, dict=True):
    """A model of normal operation. `tkdash.fit` and `tkdash.load` return one."""

    settings: Settings
    """As asked for. `width`, `components` and `residual_components` give what was used,
    in the first mode where there are several."""
    tags: list[str]
    others: list[str]
    """Further columns, for the running condition, specifications and constant tags."""
    calculated: dict[str, str]
    """The expression of each input that is calculated from others."""
    quality: list[str]
    modes: list[Label]
    left_out: dict[str, str]
    """Tags that the fit could not use, each with the reason."""
    suspect: list[Period]
    """Training stretches that were left out as shutdowns or upsets."""
    notes: list[str]
    lab: Lab
    pace: Pace
    running: Running | None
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

    @cached_property
    def inputs(self) -> list[str]:
        return self.tags + self.others + self.quality

    @property
    def required(self) -> list[str]:
        """The inputs without which it cannot score."""
        return list(dict.fromkeys(self.tags + (self.running.tags if self.running else [])))

    @property
    def sources(self) -> list[str]:
        """The tags that a table or a feed has to hold."""
        tags = [*self.required, *needed(self.calculated, self.required)[1]]
        return [tag for tag in dict.fromkeys(tags) if tag not in self.calculated]

    @property
    def context(self) -> list[str]:
        marked = self.monitor.detectors[0].normal.context
        return [tag for tag, is_context in zip(self.tags, marked, strict=True) if is_context]

    @property
    def rows(self) -> int:
        return sum(assessment.rows for assessment in self.assessments)

    @property
    def method(self) -> Method:
        return METHODS[self.settings.chosen]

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

    @property
    def poorly_predicted(self) -> list[str]:
        """The quality tags that the process tags say too little about, in some mode."""
        worst = np.min([assessment.skill for assessment in self.assessments], axis=0)
        return [tag for tag, skill in zip(self.quality, worst, strict=True) if skill < POOR_SKILL]

    def score(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The statistics, limits, health and verdict of each row. Tags are matched by name."""
        return self.stream().score(frame)

    def events(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A row for each event: its `start`, `end`, `verdict`, leading `tag` and `peak`."""
        return event_table(self, frame)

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
        values, times = self.readings(frame), self.pace.times(frame.index)
        scored = stream.advance(values, frame.index, traced=True)
        values, breaks = self.unfrozen(values[:, : len(self.tags)]), self.pace.breaks(times)
        # Where nothing new has happened, it is the standing change that wants explaining.
        is_raw = ~scored.followed | (scored.verdict == Verdict.CHANGED) & (position is None)
        scored.offsets[is_raw] = 0
        modes, read = scored.scored_by, np.flatnonzero(~np.isnan(scored.health))
        clock = self.clock(frame.index)
        lagging = partial(transients, self.monitor, values.__getitem__, clock, read, modes.take)
        parts = row_by_row(self.monitor, values, scored.offsets, breaks, modes, position, lagging)
        parts *= (scored.health if position is None else scored.statistics[:, position])[:, None]
        parts = parts if signed else np.abs(parts, out=parts)
        return pd.DataFrame(parts, frame.index, self.tags, copy=False)

    def clock(self, index: pd.Index) -> Array:
        """The one that lags and lab results are timed by."""
        return self.lab.clock(self.pace.own_clock(index), {})

    def position_of(self, statistic: str) -> int | None:
        """Among the method's statistics; None for the health index."""
        names = self.method.names
        if statistic not in ("health", *names):
            raise InputError(
                f"There is no statistic {statistic!r}. Use health, {', '.join(names)}."
            )
        return None if statistic == "health" else names.index(statistic)

    def readings(self, frame: pd.DataFrame) -> Array:
        """The values of `inputs`."""
        frame = self.completed(frame)
        return readings(frame, self.positions_in(frame))

    def completed(self, frame: pd.DataFrame, memories: Memories | None = None) -> pd.DataFrame:
        """With the calculated tags. A stream gives its `memories`."""
        require_table(frame)
        if all(name in frame.columns for name in self.calculated):
            return frame
        # What is not required may be absent, as a lab's tag often is.
        wanted = [tag for tag in needed(self.calculated, self.inputs)[1] if tag not in self.sources]
        places = locate(frame.columns.tolist(), wanted, optional=True)
        absent = {tag: np.nan for tag, at in zip(wanted, places, strict=True) if at == ABSENT}
        own = defaultdict[str, Memory](dict) if memories is None else memories
        return completed(frame.assign(**absent), self.calculated, self.pace, own)

    def positions_in(self, frame: pd.DataFrame) -> list[int]:
        locate(columns := frame.columns.tolist(), self.required)
        return locate(columns, self.inputs, optional=True)

    def unfrozen(self, values: Array) -> Array:
        """Consecutive readings of the process tags, with NaN where one counts as frozen."""
        if self.monitor.freezing is None or not len(values):
            return values
        return np.where(self.monitor.freezing.frozen(values, {}), np.nan, values)

    def specification(self, tag: str) -> Array:
        """Modes x (low, high); infinite where there is no limit."""
        ends = np.tile([-np.inf, np.inf], (len(self.monitor.detectors), 1))
        for own, detector in zip(ends, self.monitor.detectors, strict=True):
            if (limits := detector.evidence_of(Specification)) and tag in self.inputs:
                for at in np.flatnonzero(limits.columns == self.inputs.index(tag)):
                    own[:] = limits.low[at], limits.high[at]
        return ends

    @cached_property
    def specified_quality(self) -> dict[str, Array]:
        ends = {tag: self.specification(tag) for tag in self.quality}
        return {tag: own for tag, own in ends.items() if np.isfinite(own).any()}

    def mode_codes(self, scores: pd.DataFrame) -> Codes:
        """Each scored row's position in `modes`: -1 where none is named, and 0 without modes."""
        if not self.modes:
            return np.zeros(len(scores), dtype=np.intp)
        return np.asarray(scores["mode"].cat.codes, dtype=np.intp)

    def save(self, path: str | os.PathLike[str]) -> None:
        archive.write(self, path)


def load(path: str | os.PathLike[str], name: str = "") -> Model:
    """Open a model that `Model.save` wrote."""
    return archive.read(path, Model, upgraded, name)
