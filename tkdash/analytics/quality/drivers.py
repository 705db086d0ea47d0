"""What drives a quality tag, as the model has it."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import TINY, Array
from tkdash.analytics.contributions import prediction_parts
from tkdash.analytics.detector import Detector

_MOST_DRIVERS, _LEAST_SHARE = 8, 0.02
_CURVE_POINTS, _CURVE_ROWS, _MOMENTS = 21, 40, 400


class Driver(NamedTuple):
    """In the tags' own units, and in steps."""

    tag: int
    importance: float
    """Its share in the spread of the predictions."""
    gain: float
    dead_time: float
    lag: float
    curve: Array
    """Its readings, and the quality that each settles at, with the other tags as usual."""


def drivers(detector: Detector, readings: Array, quality: int) -> list[Driver]:
    """The most important first. `readings` are a sample of normal operation."""
    normal, scaling = detector.normal, detector.quality.scaling
    rows = normal.rows_of(readings)
    parts = prediction_parts(detector, rows, np.zeros((1, 1, 1)))[..., quality]
    importance = parts.std(axis=0) / (parts.std(axis=0).sum() + TINY)
    gains = np.vecdot(parts.T, rows.T) / (np.vecdot(rows.T, rows.T) + TINY)
    moments, responses = _step_responses(detector, quality, gains)

    found, usual = [], rows[:: 1 + len(rows) // _CURVE_ROWS]
    for tag in np.argsort(-importance)[:_MOST_DRIVERS].tolist():
        if importance[tag] < _LEAST_SHARE:
            break
        low, high = np.quantile(rows[:, tag], [0.01, 0.99]).tolist()
        values = np.linspace(low, high, _CURVE_POINTS)
        tried = np.tile(usual, (len(values), 1))
        tried[:, tag] = values.repeat(len(usual))
        settled = scaling.restore(detector.project(tried).predicted)[:, quality]
        mean, scale = normal.scaling.mean[tag], normal.scaling.scale[tag]
        curve = np.array([mean + scale * values, settled.reshape(len(values), -1).mean(axis=1)])
        gain = float(gains[tag] * scaling.scale[quality] / scale)
        timing = _first_order(moments, responses[:, tag])
        found.append(Driver(tag, float(importance[tag]), gain, *timing, curve))
    return found


def _step_responses(detector: Detector, quality: int, gains: Array) -> tuple[Array, Array]:
    """Moments from a unit step on, and moments x tags."""
    if (sensor := detector.quality.sensor) is None:
        return np.zeros(1), gains[None]
    lags = sensor.lags[quality]
    stride = 1 + lags.reach // _MOMENTS
    clock = np.arange(-stride, lags.reach + stride, stride)
    step = np.outer(clock >= 0, np.ones(len(gains)))
    return clock[1:], lags.response(step, clock, {}, by_tag=True)[1:] - lags.gains + gains


def _first_order(moments: Array, response: Array) -> tuple[float, float]:
    """The dead time and lag that come nearest to a step response."""
    if len(moments) < 2:
        return 0.0, 0.0
    lags = moments[np.unique(np.geomspace(1, len(moments), 40).astype(int)) - 1]
    since = moments - moments[: len(moments) // 2 + 1, None] + moments[1]
    shapes = -np.expm1(-np.maximum(since, 0) / (lags[:, None, None] + TINY))
    dead_time, lag = np.unravel_index(
        ((shapes @ response) ** 2 / np.vecdot(shapes, shapes)).T.argmax(), shapes.shape[1::-1]
    )
    return float(moments[dead_time]), float(lags[lag])
