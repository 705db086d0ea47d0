"""Where quality would settle if some tags were moved, going by how the tags have moved before."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special
lazy from scipy.optimize import minimize

from tkdash.analytics.arrays import Array, Codes, row_dot
from tkdash.analytics.detector import Detector

_SLACK, _RARE = 1e-3, 0.003
# A move aims this far inside the specification: a share of the margin, or of the room in it.
_OF_THE_MARGIN, _OF_THE_ROOM = 1.0, 0.25


class Outcome(NamedTuple):
    readings: Array
    predicted: Array
    margins: Array
    ratios: Array
    """Of each statistic to its limit."""
    is_familiar: bool


@dataclass(frozen=True)
class WhatIf:
    detector: Detector
    row: Array
    """Standardised, as the plant stands."""
    adjustable: Codes
    correction: Array
    """What lab feedback adds to each prediction."""
    margins: Array

    @property
    def settings(self) -> Array:
        """The adjustable tags' readings now."""
        return self.detector.normal.scaling.restore(self.row)[self.adjustable]

    @property
    def ranges(self) -> Array:
        """Their lowest and highest readings in training, or now."""
        normal = self.detector.normal
        ends = np.array([np.minimum(normal.low, self.row), np.maximum(normal.high, self.row)])
        return normal.scaling.restore(ends)[:, self.adjustable]

    def outcome(self, settings: Array) -> Outcome:
        row, detector = self._moved((settings - self.settings) / self._scale), self.detector
        ratios, before = detector.project(np.array([row, self.row])).statistics / detector.limits
        widening = np.sqrt(max(ratios[-1] / max(before[-1], 1), 1))
        readings = detector.normal.scaling.restore(row)
        is_familiar = bool(self._room(row).min() > -_SLACK)
        return Outcome(readings, self._settled(row), widening * self.margins, ratios, is_familiar)

    def smallest_move(self, ends: Array) -> Array | None:
        """The nearest settings that put each quality tag within its (low, high), if any do.

        They keep clear of the limits where they can, and stay within what the model has seen.
        """
        low, high = np.nan_to_num(ends.T, neginf=-1e100, posinf=1e100)
        clear = np.minimum(_OF_THE_MARGIN * self.margins, _OF_THE_ROOM * (high - low))
        for share in (1, 0.5, 0.25):
            if (move := self._move_into(low + share * clear, high - share * clear)) is not None:
                return np.asarray(self.settings + move * self._scale).clip(*self.ranges)
        settled = self._settled(self.row)
        return self.settings if ((low <= settled) & (settled <= high)).all() else None

    def _move_into(self, low: Array, high: Array) -> Array | None:
        def slack(move: Array) -> Array:
            row = self._moved(move)
            inside = np.array([(settled := self._settled(row)) - low, high - settled])
            return np.append(
                (inside / self.detector.quality.scaling.scale).clip(max=1e3), self._room(row)
            )

        found = minimize(
            lambda move: move @ move,
            np.zeros(len(self.adjustable)),
            method="SLSQP",
            constraints={"type": "ineq", "fun": slack},
            options={"eps": 1e-4},
        )
        return found.x if slack(found.x).min() > -_SLACK / 2 else None

    def _moved(self, move: Array) -> Array:
        return self.row + move @ self._following

    def _settled(self, row: Array) -> Array:
        predicted = self.detector.project(row[None]).predicted[0]
        return self.detector.quality.scaling.restore(predicted) + self.correction

    def _room(self, row: Array) -> Array:
        """Negative where the adjustable tags, alone or together, go beyond what has been seen.

        The others follow by regression, and so fit in with them as well as they do now.
        """
        normal, both = self.detector.normal, np.array([row, self.row])[:, self.adjustable]
        moved, now = row_dot(both @ self._precision, both)
        usual = special.chdtri(len(self.adjustable), _RARE)
        low, high = np.minimum(normal.low, self.row), np.maximum(normal.high, self.row)
        ends = np.array([row - low, high - row])[:, self.adjustable]
        return np.append(ends, 1 - moved / max(usual, now))

    @cached_property
    def _precision(self) -> Array:
        """Of the adjustable tags by themselves."""
        precision = self.detector.normal.precision
        covariance = np.linalg.solve(precision, np.eye(len(precision))[:, self.adjustable])
        return np.linalg.inv(covariance[self.adjustable])

    @property
    def _scale(self) -> Array:
        return self.detector.normal.scaling.scale[self.adjustable]

    @cached_property
    def _following(self) -> Array:
        """Adjustable x all tags: the regression of each on those, with context tags left alone."""
        normal = self.detector.normal
        given = np.union1d(self.adjustable, np.flatnonzero(normal.context))
        free = np.setdiff1d(np.arange(len(self.row)), given)
        following = np.eye(len(self.row))[self.adjustable]
        pulls = normal.precision[np.ix_(free, self.adjustable)]
        following[:, free] = -np.linalg.solve(normal.precision[np.ix_(free, free)], pulls).T
        return following
