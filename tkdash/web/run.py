"""A data set scored by a model, ready to be shown."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tkdash.analytics.arrays import Array, Mask, chunks, stretches
from tkdash.diagnosis.events import Event, event_rows, find_events
from tkdash.diagnosis.record import Record
from tkdash.errors import InputError
from tkdash.modeling.model import Model
from tkdash.modeling.tags import locate, readings
from tkdash.web.figures.axis import TimeAxis, time_axis


@dataclass(frozen=True)
class Run(Record):
    @cached_property
    def axis(self) -> TimeAxis:
        return time_axis(self.frame.index)

    @cached_property
    def alarms(self) -> NDArray[np.intp]:
        """The first row and the end of each unbroken alarm."""
        return stretches(self.scores["alarm"].to_numpy())

    @cached_property
    def events(self) -> list[Event]:
        return find_events(self)

    @cached_property
    def alarm_events(self) -> NDArray[np.intp]:
        """The first row and the end of each."""
        found = [(rows.start, rows.stop) for kind, rows in event_rows(self) if kind == "alarm"]
        return np.array(found, dtype=np.intp).reshape(-1, 2)

    @cached_property
    def quality(self) -> dict[str, dict[str, Array]]:
        """Each quality tag's prediction, interval, and any measurements and specification.

        Grades differ by far more than quality varies within one, so each mode's mean is taken off.
        """
        model, series = self.model, {}
        modes = model.mode_codes(self.scores)
        for position, tag in enumerate(model.quality):
            lines = {name: self.column(f"{tag}_{name}") for name in ("low", "high", "predicted")}
            with suppress(InputError):
                lines["measured"] = readings(
                    self.frame, locate(self.frame.columns.tolist(), [tag])
                )[:, 0]
            per_mode = [detector.quality for detector in model.monitor.detectors]
            for end, name in enumerate(("lowest allowed", "highest allowed")):
                ends = np.array([each.specification[end, position] for each in per_mode])
                if np.isfinite(ends).any():
                    lines[name] = np.where(np.isfinite(ends), ends, np.nan)[modes]
            if len(per_mode) > 1:
                usual = np.array([each.scaling.mean[position] for each in per_mode] + [np.nan])[
                    modes
                ]
                lines = {name: values - usual for name, values in lines.items()}
            series[tag] = lines
        return series

    @cached_property
    def off_pace(self) -> bool:
        pace = self.model.pace
        return bool(pace.breaks(pace.times(self.frame.index)).mean() > 0.5)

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
        result = []
        for code, detector in enumerate(self.model.monitor.detectors):
            pieces = [
                detector.project(self.readings(chunk)).statistics for chunk in chunks(self.rows)
            ]
            statistics = np.vstack(pieces)
            statistics[np.isnan(self.column("health"))] = np.nan
            in_mode = (self.scores["mode"].cat.codes == code) & (
                self.scores["mode_state"] != "transition"
            )
            result.append((statistics, in_mode.to_numpy()))
        return result

    def event_at(self, row: int) -> slice | None:
        starts, stops = self.alarm_events.T
        at = int(np.searchsorted(starts, row, "right")) - 1
        return slice(int(starts[at]), int(stops[at])) if at >= 0 and row < stops[at] else None

    def specification(self, tag: int, row: int) -> Array:
        """The low and high limit of a quality tag, in that row's mode."""
        mode = max(self.model.mode_codes(self.scores.iloc[[row]])[0], 0)
        return np.asarray(self.model.monitor.detectors[mode].quality.specification[:, tag])

    def row_count(self, text: str | None) -> int:
        """A number of rows from an address; all of them where it names none."""
        return min(max(int(text[:12]), 1), self.rows) if text and text.isdecimal() else self.rows


def score_run(model: Model, frame: pd.DataFrame, units: dict[str, str]) -> Run:
    return Run(model, frame, model.score(frame), units)
