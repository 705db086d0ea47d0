"""Readings with their scores."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Codes, Mask
from tkdash.analytics.contributions import Departures, departures
from tkdash.analytics.dead_sensors import StuckWatch
from tkdash.modeling.model import Model
from tkdash.modeling.tags import locate, readings
from tkdash.modeling.timeline import Period, clock, periods_of, usual_step
from tkdash.times import moment_text, rough_duration

Span = tuple[float, float]
"""The first and last moment of some rows, on `Record.times`. It outlasts any rescoring."""


@dataclass(frozen=True)
class Record:
    model: Model
    frame: pd.DataFrame
    scores: pd.DataFrame
    units: dict[str, str]

    @property
    def rows(self) -> int:
        return len(self.scores)

    @cached_property
    def times(self) -> Array:
        """A clock that never runs back."""
        return np.maximum.accumulate(clock(self.frame.index))

    def column(self, name: str) -> Array:
        return self.scores[name].to_numpy()

    def span(self, rows: slice) -> Span:
        return float(self.times[rows.start]), float(self.times[rows.stop - 1])

    def rows_in(self, span: Span) -> slice:
        start, stop = self.times.searchsorted(span[0]), self.times.searchsorted(span[1], "right")
        return slice(int(start), int(max(stop, start)))

    def period(self, rows: slice) -> Period:
        return periods_of(self.frame.index, [(rows.start, rows.stop)])[0]

    def moment(self, time: float) -> str:
        """One of `times` as a period would give it, where there are time stamps."""
        zone = getattr(self.frame.index, "tz", None)
        return moment_text(pd.Timestamp(round(1000 * time), unit="ms", tz=zone), exact=True)

    def length(self, elapsed: float) -> str:
        """A difference of two `times`, in words."""
        if isinstance(self.frame.index, pd.DatetimeIndex):
            return rough_duration(elapsed)
        return f"{elapsed:,.0f} row{'' if elapsed == 1 else 's'}"

    @cached_property
    def step(self) -> float:
        return usual_step(self.times[:10_000]) or self.model.pace.usual

    @cached_property
    def tag_values(self) -> list[Array]:
        """Each process tag as recorded."""
        frame, kinds = self.frame, self.frame.dtypes.tolist()
        return [
            frame.iloc[:, at].to_numpy() if kinds[at] == "f8" else readings(frame, [at])[:, 0]
            for at in locate(frame.columns.tolist(), self.model.tags)
        ]

    def recorded(self, rows: Codes | slice) -> Array:
        return np.column_stack([values[rows] for values in self.tag_values])

    def readings(self, rows: Codes | slice) -> Array:
        """The process tags as the model took them, with NaN where it estimated."""
        values = self.recorded(rows)
        for tag, stuck in self._stuck.items():
            values[stuck[rows], tag] = np.nan
        return values

    def scored_by(self, rows: Codes) -> Codes:
        codes, locator = self._mode_codes[rows], self.model.monitor.locator
        if locator is None or codes.min(initial=0) >= 0:
            return codes
        nearest = locator.locate(self.readings(rows), np.ones(len(rows), dtype=bool), -1).mode
        return np.where(codes < 0, nearest, codes)

    def departures(self, rows: Codes) -> Departures:
        before, pace = np.maximum(rows - 1, 0), self.model.pace
        previous, intervals = self.readings(before), self.times[rows] - self.times[before]
        previous[(intervals < pace.shortest) | (intervals > pace.longest)] = np.nan
        return departures(self.model.monitor, self.readings(rows), previous, self.scored_by(rows))

    def normal(self, rows: Codes) -> tuple[Array, Array]:
        """Each tag's mean and standard deviation in each row's mode."""
        scalings, modes = [d.scaling for d in self.model.monitor.detectors], self.scored_by(rows)
        means, scales = np.array([(each.mean, each.scale) for each in scalings]).swapaxes(0, 1)
        return means[modes], scales[modes]

    @cached_property
    def has_estimates(self) -> bool:
        return bool(self.column("missing").any())

    @cached_property
    def _mode_codes(self) -> Codes:
        return self.model.mode_codes(self.scores)

    @cached_property
    def _stuck(self) -> dict[int, Mask]:
        """For each tag that ever counts as stuck, the rows where."""
        found, limits = {}, self.model.stuck_after
        for tag, values in enumerate(self.tag_values if self.has_estimates else ()):
            stuck = StuckWatch(limits[[tag]]).stuck(values[:, None])[:, 0]
            if stuck.any():
                found[tag] = stuck
        # Where many tags stick together, the model may have let their readings stand.
        counted = self.column("missing") >= sum(found.values())
        return {tag: stuck & counted for tag, stuck in found.items()}
