"""Which mode a row belongs to."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import Array, Codes, Mask
from tkdash.analytics.detector import Detector
from tkdash.analytics.memory import Memory, held, with_past
from tkdash.analytics.modes.transitions import NO_MODE, Course, Transitions, Ways
from tkdash.analytics.normal import Scaling

# A row fits a mode up to this multiple of the training rows' 99% distance.
_FIT_MARGIN = 3
# By how much, in -2 log likelihood, a mode must beat the next to settle the matter.
_DECISIVE = 10
# A faulty row is plainly, or still, nearest one mode at these shares of the next one's cost.
_PLAINLY_NEAREST = 0.3
_STILL_NEAREST = 0.65


class Placed(NamedTuple):
    mode: Codes
    """The mode to score each row by."""
    held: Codes
    """The last mode that the plant was surely in, or NO_MODE."""
    familiar: Mask
    """Whether the row resembles a mode at all."""
    switched: Mask
    resting: Mask
    """Whether the row is an ordinary one of its mode."""
    course: Course


class Locator:
    """Takes each mode's rows for a Gaussian cloud."""

    def __init__(self, detectors: list[Detector], transitions: Transitions) -> None:
        self._normals = normals = [detector.normal for detector in detectors]
        self._edges = _FIT_MARGIN * np.array([detector.edge for detector in detectors])
        self._log_volumes = [
            2 * np.log(each.scaling.scale).sum() - np.linalg.slogdet(each.precision)[1]
            for each in normals
        ]
        # Each tag's spread within a mode.
        self._scale = np.sqrt(np.mean([each.scaling.scale**2 for each in normals], axis=0))
        self._ways = Ways(normals, self._edges, self._scale, transitions)

    def place(self, readings: Array, follows: Mask, blank: Mask, memory: Memory) -> Placed:
        """A row that fits one mode names it. A faulty row keeps the last mode so named."""
        distances = np.column_stack(
            [each.distance(each.rows_of(readings)) for each in self._normals]
        )
        fits = distances <= self._edges
        misfit = np.where(fits, distances + self._log_volumes, 1e300)
        best, runner_up = _two_lowest(misfit)
        any_fits = np.asarray(fits.any(axis=1))

        # A logarithm per tag lets the sound tags outvote a few that are far out.
        costs = np.column_stack([self._cost(readings, each.scaling.mean) for each in self._normals])
        nearest, next_nearest = _two_lowest(costs)
        guess = np.where(any_fits, misfit.argmin(axis=1), costs.argmin(axis=1))
        sure = ~blank & np.where(
            any_fits, runner_up - best > _DECISIVE, nearest < _PLAINLY_NEAREST * next_nearest
        )
        kept = held(memory, "sure", np.where(sure, guess, NO_MODE), sure | ~follows, NO_MODE)
        # Between modes that overlap, the held one stays only as long as it fits.
        displaced = any_fits & ~fits[np.arange(len(fits)), kept] & ~blank
        mode = np.where((kept == NO_MODE) | displaced, guess, kept)
        switched = np.diff(with_past(memory, "mode", mode, mode[:1])) != 0

        resting = ~blank & (distances <= self._edges / _FIT_MARGIN)[np.arange(len(mode)), mode]
        course = self._ways.course(readings, mode, resting, memory)
        familiar = any_fits | (nearest < _STILL_NEAREST * next_nearest)
        return Placed(mode, kept, familiar, switched, resting, course)

    def _cost(self, readings: Array, centre: Array) -> Array:
        deviations = Scaling(centre, self._scale).standardise(readings)
        return np.nansum(np.log1p(deviations**2), axis=1)


def _two_lowest(values: Array) -> tuple[Array, Array]:
    ordered = np.sort(np.pad(values, ((0, 0), (0, 1)), constant_values=1e300), axis=1)
    return ordered[:, 0], ordered[:, 1]
