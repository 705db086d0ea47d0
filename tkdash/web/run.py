"""A data set scored by a model, ready to be shown."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tkdash.analytics.arrays import Array, Mask, chunks, stretches
from tkdash.errors import InputError
from tkdash.modeling.model import Model
from tkdash.modeling.report_card import LASTING_ROWS
from tkdash.modeling.tags import locate, readings
from tkdash.web.figures.axis import TimeAxis, time_axis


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
    def has_estimates(self) -> bool:
        return bool(self.scores["missing"].any())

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
        values, result = self.model.stream().live_readings(self.frame), []
        for code, detector in enumerate(self.model.monitor.detectors):
            pieces = [detector.project(values[chunk]).statistics for chunk in chunks(self.rows)]
            statistics = np.vstack(pieces)
            statistics[np.isnan(self.column("health"))] = np.nan
            in_mode = (self.scores["mode"].cat.codes == code) & (
                self.scores["mode_state"] != "transition"
            )
            result.append((statistics, in_mode.to_numpy()))
        return result

    @cached_property
    def _lacking(self) -> dict[str, Mask]:
        """For each tag that is ever missing or stuck, the rows where."""
        if not self.has_estimates:
            return {}
        lacking = np.isnan(self.model.stream().live_readings(self.frame))
        return {
            tag: rows.copy()
            for tag, rows in zip(self.model.tags, lacking.T, strict=True)
            if rows.any()
        }

    def readings(self, rows: slice) -> pd.DataFrame:
        """The process tags as the model took them, with NaN where it estimated."""
        part = self.frame.iloc[rows]
        table = pd.DataFrame(self.model.readings(part), part.index, self.model.tags, copy=True)
        for tag, lacking in self._lacking.items():
            table.loc[lacking[rows], tag] = np.nan
        return table

    def specification(self, tag: int, row: int) -> Array:
        """The low and high limit of a quality tag, in that row's mode."""
        mode = max(self.model.mode_codes(self.scores.iloc[[row]])[0], 0)
        return np.asarray(self.model.monitor.detectors[mode].quality.specification[:, tag])

    def row_count(self, text: str | None) -> int:
        """A number of rows from an address; all of them where it names none."""
        return min(max(int(text[:12]), 1), self.rows) if text and text.isdecimal() else self.rows

    def column(self, name: str) -> Array:
        return self.scores[name].to_numpy()


def score_run(model: Model, frame: pd.DataFrame, units: dict[str, str]) -> Run:
    scores = model.score(frame)
    return Run(
        model, frame, scores, units, time_axis(frame.index), stretches(scores["alarm"].to_numpy())
    )
