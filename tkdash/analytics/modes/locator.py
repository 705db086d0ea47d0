"""Which mode a row belongs to."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes, Mask, latest, row_dot
from tkdash.analytics.history import History
from tkdash.analytics.scaling import Scaling, fill_missing

NO_MODE = -1

# A row fits a mode up to this multiple of the training rows' 99% distance.
_FIT_MARGIN = 3
# By how much, in -2 log likelihood, a mode must beat the next to settle the matter.
_DECISIVE = 10
# A faulty row is plainly, or still, nearest one mode at these shares of the next one's cost.
_PLAINLY_NEAREST = 0.3
_STILL_NEAREST = 0.65


class Cloud(Struct, frozen=True):
    """One mode's rows as a Gaussian."""

    scaling: Scaling
    precision: Array
    edge: float
    log_volume: float

    def distance(self, readings: Array) -> Array:
        rows = self.scaling.standardise(readings)
        fill_missing(rows, np.isnan(rows), self.precision)
        return row_dot(rows @ self.precision, rows)


class Located(NamedTuple):
    mode: Codes
    """The mode to score each row by."""
    held: Codes
    """The last mode that the plant was surely in, or NO_MODE."""
    familiar: Mask
    """Whether the row resembles a mode at all."""


class Locator(Struct, frozen=True):
    clouds: list[Cloud]
    scale: Array
    """Each tag's spread within a mode."""

    @property
    def centres(self) -> Array:
        return np.array([cloud.scaling.mean for cloud in self.clouds])

    def locate(self, readings: Array, restart: Mask, held: int) -> Located:
        """A row that fits one mode names it. A faulty row keeps the last mode so named."""
        distances = np.column_stack([cloud.distance(readings) for cloud in self.clouds])
        fits = distances <= [cloud.edge for cloud in self.clouds]
        misfit = np.where(fits, distances + [cloud.log_volume for cloud in self.clouds], 1e300)
        best, runner_up = _two_lowest(misfit)
        any_fits = np.asarray(fits.any(axis=1))

        # A logarithm per tag lets the sound tags outvote a few that are far out.
        costs = np.column_stack([self._cost(readings, centre) for centre in self.centres])
        nearest, next_nearest = _two_lowest(costs)
        guess = np.where(any_fits, misfit.argmin(axis=1), costs.argmin(axis=1))
        sure = np.where(
            any_fits, runner_up - best > _DECISIVE, nearest < _PLAINLY_NEAREST * next_nearest
        )
        kept = latest(np.where(sure, guess, NO_MODE), sure | restart, held)
        # Between modes that overlap, the held one stays only as long as it fits.
        displaced = any_fits & ~fits[np.arange(len(fits)), kept]
        mode = np.where((kept == NO_MODE) | displaced, guess, kept)
        return Located(mode, kept, any_fits | (nearest < _STILL_NEAREST * next_nearest))

    def _cost(self, readings: Array, centre: Array) -> Array:
        deviations = Scaling(centre, self.scale).standardise(readings)
        return np.asarray(np.nansum(np.log1p(deviations**2), axis=1))


def fit_locator(histories: list[History]) -> Locator:
    clouds = [
        Cloud(
            history.scaling,
            history.precision,
            _FIT_MARGIN * _usual_distance(history),
            float(
                2 * np.log(history.scaling.scale).sum() - np.linalg.slogdet(history.precision)[1]
            ),
        )
        for history in histories
    ]
    scale = np.sqrt(np.mean([history.scaling.scale**2 for history in histories], axis=0))
    return Locator(clouds, scale)


def _usual_distance(history: History) -> float:
    return float(np.quantile(row_dot(history.rows @ history.precision, history.rows), 0.99))


def _two_lowest(values: Array) -> tuple[Array, Array]:
    ordered = np.sort(np.pad(values, ((0, 0), (0, 1)), constant_values=1e300), axis=1)
    return ordered[:, 0], ordered[:, 1]
