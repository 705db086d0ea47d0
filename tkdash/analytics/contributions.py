"""Which tags are behind the health index, or behind one of the papers' statistics."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import Array, Codes, Mask, chunks, row_dot
from tkdash.analytics.detector import Detector
from tkdash.analytics.dynamics import Dynamics
from tkdash.analytics.health import running_mean
from tkdash.analytics.kernels import Kernel
from tkdash.analytics.monitor import Monitor
from tkdash.analytics.parallel import each
from tkdash.analytics.projection import Projection
from tkdash.analytics.scaling import fill_missing

# With more tags, the components hold little curvature, and the centre speaks for every row.
_MOST_CURVED_TAGS = 16
_PLAINLY_OFF = 3
_SMOOTHING, _RUN_UP = 0.3, 64
_PATH = (np.arange(4) + 0.5) / 4


class Departures(NamedTuple):
    """In standard deviations. NaN where a reading is missing."""

    from_normal: Array
    from_expected: Array
    """From the value that the other tags imply."""
    evidence: Array
    """Signed. About χ² with one or two degrees of freedom in normal operation."""


def departures(monitor: Monitor, readings: Array, previous: Array, scored_by: Codes) -> Departures:
    """Correct each tag alone, and see how much of the row's abnormality goes."""
    stacked = monitor.by_mode(
        scored_by, lambda own, rows: np.stack(_departures(own, readings[rows], previous[rows]), 1)
    )
    return Departures(*stacked.swapaxes(0, 1))


def to_statistic(monitor: Monitor, readings: Array, scored_by: Codes, position: int) -> Array:
    """Each tag's part in one statistic, with the sign of its departure."""
    return monitor.by_mode(scored_by, lambda own, rows: _parts(own, readings[rows], position))


def row_by_row(
    monitor: Monitor, readings: Array, restart: Mask, scored_by: Codes, position: int | None
) -> Array:
    """The shares of consecutive rows in one statistic or, for None, in the health index."""
    parts = np.empty(readings.shape)

    def fill(rows: slice) -> None:
        if position is not None:
            parts[rows] = shares(to_statistic(monitor, readings[rows], scored_by[rows], position))
            return
        # With the memory of a few rows, as the health index has.
        led = np.arange(max(rows.start - _RUN_UP, 0), rows.stop)
        previous = np.where((restart[led] | (led == 0))[:, None], np.nan, readings[led - 1])
        evidence = departures(monitor, readings[led], previous, scored_by[led]).evidence
        is_known = ~np.isnan(evidence)
        sizes = running_mean(
            np.sqrt(np.where(is_known, np.abs(evidence), 0)), _SMOOTHING, restart[led], 0.0
        )
        parts[rows] = shares(np.copysign(sizes**2, evidence) * is_known)[rows.start - led[0] :]

    each(fill, chunks(len(readings)))
    return parts


def shares(parts: Array) -> Array:
    """Each row's parts, scaled so that their sizes add up to 1."""
    parts = np.where(np.isnan(parts), 0, parts)
    return np.asarray(parts / (np.abs(parts).sum(axis=1, keepdims=True) + 1e-300))


def _departures(detector: Detector, readings: Array, previous: Array) -> Departures:
    known, calibration = detector.scaling.standardise(readings), detector.calibration
    rows = known.copy()
    if calibration is not None:
        rows[:, calibration.envelope.drifting] = np.nan  # their level says nothing
    unused = np.isnan(rows)
    fill_missing(rows, unused, detector.precision)

    slope, curvature = rows @ detector.precision, np.diag(detector.precision)
    if calibration and calibration.relations and rows.shape[1] <= _MOST_CURVED_TAGS:
        # Far out the kernel is flat, and an estimate obeys only the linear relations.
        usable = (row_dot(rows, rows) < detector.reach / 2) & ~unused.any(axis=1)
        weight = usable[:, None] / calibration.index.smoother.usual_guards[-1]
        curved = _residual_shape(detector.kernel, calibration.relations, rows)
        slope, curvature = slope + weight * curved[0], curvature + weight * curved[1]
    step = slope / curvature
    evidence = slope * np.abs(step)

    if calibration is not None:
        pairs = np.hstack([known, detector.scaling.standardise(previous)])
        surprise = _surprise(calibration.dynamics, pairs)
        evidence = np.copysign(np.abs(evidence) + np.abs(surprise), evidence + surprise)
        # A reading far above its mean is called high, even where the others imply higher still.
        evidence = np.copysign(evidence, np.where(np.abs(known) > _PLAINLY_OFF, known, evidence))
        # A tag out of its range is an alarm by itself, and so weighs as much as a whole jump.
        beyond = calibration.envelope.excursions(pairs)
        evidence += np.copysign((beyond > 1) * beyond * calibration.index.limits[0], known)
    step = np.where(unused, known - rows, step)
    return Departures(known, step, np.where(np.isnan(known), np.nan, evidence))


def _parts(detector: Detector, readings: Array, position: int) -> Array:
    kernel, projection = detector.kernel, detector.projection
    rows = detector.standardise(readings)[1]
    # A row is drawn in to where the kernel still has a slope.
    rows *= np.sqrt(np.minimum(detector.reach / 2 / (row_dot(rows, rows) + 1e-300), 1))[:, None]
    if position == len(projection.sizes):
        slope, curvature = _residual_shape(kernel, projection, rows)
        return np.asarray(slope * np.abs(slope) / curvature)

    # Any one tag could cancel a T² of one component, so it is shared out along the way there.
    def gradient(at: Array) -> Array:
        scores = projection.apply(kernel.values(at), kernel.diagonal(at)).scores
        own = scores * projection.membership[:, position]
        return kernel.gradient(at, own @ projection.split(projection.matrix)[0].T)

    parts = rows * np.mean([gradient(share * rows) for share in _PATH], axis=0)
    return np.asarray(np.maximum(parts, -1e-9 * parts) * np.sign(rows))


def _surprise(dynamics: Dynamics, pairs: Array) -> Array:
    """The prediction error that each tag accounts for, by a new fault or by a lasting one."""
    errors, (now, before) = dynamics.errors(pairs), np.split(dynamics.whitener, 2)
    new, lasting = (
        errors @ way.T / np.sqrt(row_dot(way, way) + 1e-300) for way in (now, now + before)
    )
    larger = np.where(np.abs(lasting) > np.abs(new), lasting, new)
    return np.asarray(larger * np.abs(larger))


def _residual_shape(kernel: Kernel, projection: Projection, rows: Array) -> tuple[Array, Array]:
    """Half the slope and half the Gauss-Newton curvature of the residual along each tag."""
    matrix = projection.matrix
    scores, partners = projection.split(kernel.values(rows) @ matrix - projection.offset)
    to_scores, to_partners = projection.split(matrix)
    weights = -(partners @ to_scores.T + scores @ to_partners.T) / 2 - matrix[:, -1]
    slope = kernel.gradient(rows, weights) + kernel.half_diagonal_slope(rows)

    at = rows if rows.shape[1] <= _MOST_CURVED_TAGS else np.zeros((1, rows.shape[1]))
    moves = np.moveaxis(kernel.gradient(at, matrix.T[:, None, :]), 0, -1)
    explained = np.multiply(*projection.split(moves)).sum(axis=-1)
    return slope, np.maximum(kernel.speed - explained, 1e-9 * kernel.speed)
