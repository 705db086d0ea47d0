"""A data set scored by a model, ready to be shown."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tkdash.analytics.arrays import Array, Codes, Mask, chunks, stretches
from tkdash.analytics.detector import Detector
from tkdash.diagnosis.events import Event, describe_changes, find_events
from tkdash.diagnosis.record import Record
from tkdash.modeling.lab_checks import Checks, lab_checks
from tkdash.web.figures.axis import TimeAxis, time_axis

_ROWS_AT_ONCE = 50_000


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
    def change_events(self) -> list[Event]:
        return describe_changes(self, self.changes)

    @cached_property
    def raw(self) -> Array:
        """The statistics with nothing taken out."""
        statistics = self.scores[self.model.method.names].to_numpy(copy=True)
        followed = np.flatnonzero(self.column("followed") & ~np.isnan(self.column("health")))
        for rows in (followed[part] for part in chunks(len(followed), size=_ROWS_AT_ONCE)):
            statistics[rows] = self._as_read(rows)
        return statistics

    @cached_property
    def quality(self) -> dict[str, dict[str, Array]]:
        """Each quality tag's prediction, interval, and any measurements and specification."""
        series, modes = {}, self.model.mode_codes(self.scores)
        for tag, checks in self.checks.items():
            lines = {name: self.column(f"{tag}_{name}") for name in ("low", "high", "predicted")}
            if checks.rows.size:
                lines["measured"] = np.full(self.rows, np.nan)
                lines["measured"][checks.rows] = checks.results
            for name, ends in zip(
                ("lowest allowed", "highest allowed"), self.model.specification(tag).T, strict=True
            ):
                if np.isfinite(ends).any():
                    lines[name] = np.where(np.isfinite(ends), ends, np.nan)[modes]
            series[tag] = lines
        return series

    @cached_property
    def checks(self) -> dict[str, Checks]:
        model = self.model
        return {tag: lab_checks(model, self.frame, self.scores, tag) for tag in model.quality}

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
            pieces = chunks(self.rows, size=_ROWS_AT_ONCE)
            statistics = np.vstack([_statistics(detector, self.readings(rows)) for rows in pieces])
            statistics[np.isnan(self.column("health"))] = np.nan
            in_mode = (self.scores["mode"].cat.codes == code) & (
                self.scores["mode_state"] != "transition"
            )
            result.append((statistics, in_mode.to_numpy()))
        return result

    def row_count(self, text: str | None) -> int:
        """A number of rows from an address; all of them where it names none."""
        return min(max(int(text[:12]), 1), self.rows) if text and text.isdecimal() else self.rows

    def _as_read(self, rows: Codes) -> Array:
        readings, transient = self.readings(rows), self.transients(rows).sum(axis=1)
        return self.model.monitor.by_mode(
            self.scored_by(rows), lambda own, at: _statistics(own, readings[at], transient[at])
        )


def _statistics(detector: Detector, readings: Array, transient: Array | None = None) -> Array:
    return detector.project(detector.normal.rows_of(readings), transient).statistics
