"""Readings with their scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Codes, Mask
from tkdash.analytics.changes import Part
from tkdash.analytics.contributions import Departures, departures, transients
from tkdash.analytics.detector import Detector
from tkdash.analytics.evidence import Signal
from tkdash.analytics.memory import held
from tkdash.modeling.model import Model
from tkdash.modeling.score_table import events_in
from tkdash.modeling.tags import ABSENT, described, readings
from tkdash.modeling.timeline import Period, periods_of, record_clock, usual_step
from tkdash.times import moment_text, rough_duration

Span = tuple[float, float]
"""The first and last moment of some rows, on `Record.times`. It outlasts any rescoring."""

# How many rows before an event show where the plant stood. A slow fault has begun by the last ones.
_BEFORE = (90, 40)


@dataclass(frozen=True)
class Record:
    model: Model
    frame: pd.DataFrame
    scores: pd.DataFrame
    units: dict[str, str]
    changes: Sequence[Part] = ()
    descriptions: Mapping[str, str] = frozendict()

    @classmethod
    def of(
        cls,
        model: Model,
        frame: pd.DataFrame,
        units: dict[str, str] | None = None,
        descriptions: Mapping[str, str] = frozendict(),
    ) -> Self:
        stream = model.stream()
        scores = stream.score(frame)
        return cls(model, frame, scores, units or {}, list(stream.changes.values()), descriptions)

    @property
    def rows(self) -> int:
        return len(self.scores)

    @cached_property
    def times(self) -> Array:
        """A clock that never runs back."""
        return np.maximum.accumulate(record_clock(self.frame.index))

    def named(self, tag: str) -> str:
        return described(tag, self.descriptions)

    def column(self, name: str) -> Array:
        return self.scores[name].to_numpy()

    def codes(self, name: str) -> Codes:
        return np.asarray(self.scores[name].cat.codes)

    @cached_property
    def alarm_events(self) -> Codes:
        """The first row and the end of each."""
        found = [(rows.start, rows.stop) for rows in events_in(self.scores)]
        return np.array(found, dtype=np.intp).reshape(-1, 2)

    def event_at(self, row: int) -> slice | None:
        starts, stops = self.alarm_events.T
        at = int(np.searchsorted(starts, row, "right")) - 1
        return slice(int(starts[at]), int(stops[at])) if at >= 0 and row < stops[at] else None

    def span(self, rows: slice) -> Span:
        return float(self.times[rows.start]), float(self.times[rows.stop - 1])

    def rows_in(self, span: Span) -> slice:
        start, stop = self.times.searchsorted(span[0]), self.times.searchsorted(span[1], "right")
        return slice(int(start), int(max(stop, start)))

    def period(self, rows: slice) -> Period:
        return periods_of(self.frame.index, [(rows.start, rows.stop)])[0]

    def moment(self, time: float) -> str:
        """One of `times` as a period would give it."""
        if not isinstance(self.frame.index, pd.DatetimeIndex):
            return f"{time:.0f}"
        zone = self.frame.index.tz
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
        """Each of the model's inputs as recorded."""
        kinds = (frame := self.model.completed(self.frame)).dtypes.tolist()
        return [
            frame.iloc[:, at].to_numpy()
            if at != ABSENT and kinds[at] == "f8"
            else readings(frame, [at])[:, 0]
            for at in self.model.positions_in(frame)
        ]

    def recorded(self, rows: Codes | slice) -> Array:
        return np.column_stack([values[rows] for values in self.tag_values])

    def with_results(self, rows: slice) -> Array:
        """As recorded, but with each quality tag's last known result."""
        values = self.recorded(rows)
        values[:, values.shape[1] - len(self.model.quality) :] = self._standing_results[rows]
        return values

    def readings(self, rows: Codes | slice) -> Array:
        """The process tags as the model took them, with NaN where it estimated."""
        values = self.recorded(rows)[:, : len(self.model.tags)]
        for tag, frozen in self._frozen.items():
            values[frozen[rows], tag] = np.nan
        return values

    def scored_by(self, rows: Codes) -> Codes:
        codes, locator = self._mode_codes[rows], self.model.monitor.locator
        if locator is None or codes.min(initial=0) >= 0:
            return codes
        never = np.zeros(len(rows), dtype=bool)
        return np.where(codes < 0, locator.place(self.readings(rows), never, never, {}).mode, codes)

    def detector_at(self, row: int) -> Detector:
        return self.model.monitor.detectors[int(self.scored_by(np.array([row]))[0])]

    def baseline(self, row: int) -> Array:
        """How far the plant had moved before the alarm at that row, in the tags' units.

        An event on top of a standing change is explained without that change.
        """
        event, unmoved = self.event_at(row), np.zeros(len(self.model.tags))
        start = row if event is None else event.start
        if (
            not self.column("alarm")[start]
            or self.codes("raised_by")[start] >= Signal.SPECIFICATION
        ):
            return unmoved
        before = np.arange(max(start - _BEFORE[0], 0), max(start - _BEFORE[1], start // 2))[
            -_BEFORE[0] :
        ]
        before = before[self.scored_by(before) == self.scored_by(np.array([start]))]
        before = before[~np.isnan(self.column("health")[before])]
        if not before.size:
            return unmoved
        normal = self.detector_at(start).normal
        moved = normal.drifting | self.column("followed")[before[0] : start].any()
        return moved * normal.scaling.scale * normal.rows_of(self.readings(before)).mean(axis=0)

    def departures(self, rows: Codes, baseline: Array) -> Departures:
        before = np.maximum(rows - 1, 0)
        previous = self.readings(before) - baseline
        previous[self.model.pace.is_off(self.times[rows] - self.times[before])] = np.nan
        now = self.readings(rows) - baseline
        return departures(self.model.monitor, now, previous, self.scored_by(rows))

    def transients(self, rows: Codes) -> Array:
        """Rows x process tags x quality tags: what has yet to show in the predictions."""
        scored = np.flatnonzero(~np.isnan(self.column("health")))
        return transients(
            self.model.monitor, self.readings, self._clock, scored, self.scored_by, rows
        )

    def normal(self, rows: Codes) -> tuple[Array, Array]:
        """Each tag's mean and standard deviation in each row's mode."""
        scalings = [detector.normal.scaling for detector in self.model.monitor.detectors]
        means, scales = np.array([(each.mean, each.scale) for each in scalings]).swapaxes(0, 1)
        modes = self.scored_by(rows)
        return means[modes], scales[modes]

    @cached_property
    def has_estimates(self) -> bool:
        return bool(self.column("missing").any())

    @cached_property
    def _clock(self) -> Array:
        return self.model.clock(self.frame.index)

    @cached_property
    def _standing_results(self) -> Array:
        stamped = np.array(self.tag_values[len(self.model.inputs) - len(self.model.quality) :])
        known = self.model.lab.arrivals(stamped.reshape(-1, self.rows).T, self._clock, {})[0]
        return held({}, "results", known, ~np.isnan(known))

    @cached_property
    def _mode_codes(self) -> Codes:
        return self.model.mode_codes(self.scores)

    @cached_property
    def _frozen(self) -> dict[int, Mask]:
        """For each tag that ever counts as frozen, the rows where."""
        freezing = self.model.monitor.freezing
        if freezing is None or not self.has_estimates:
            return {}
        frozen = freezing.frozen(np.array(self.tag_values[: len(self.model.tags)]).T, {})
        return {tag: frozen[:, tag].copy() for tag in np.flatnonzero(frozen.any(axis=0)).tolist()}
