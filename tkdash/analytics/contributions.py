"""Which tags are behind the health index, or behind one of the papers' statistics."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import CHUNK_ROWS, Array, Codes, Mask, chunks, ewma, row_dot
from tkdash.analytics.detector import Detector
from tkdash.analytics.evidence.charts import Charts
from tkdash.analytics.evidence.dynamics import Autoregression, Dynamics
from tkdash.analytics.evidence.ranges import Ranges
from tkdash.analytics.monitor import Monitor
from tkdash.analytics.parallel import each

_MOST_CORRECTED, _WORTH_CORRECTING = 6, 25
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
    """Correct one tag after another, and see how much of the row's abnormality goes each time."""
    stacked = monitor.by_mode(
        scored_by, lambda own, rows: np.stack(_departures(own, readings[rows], previous[rows]), 1)
    )
    return Departures(*stacked.swapaxes(0, 1))


def to_statistic(
    monitor: Monitor, readings: Array, transient: Array, scored_by: Codes, position: int
) -> Array:
    """Each tag's part in one statistic, with the sign of its departure."""
    return monitor.by_mode(
        scored_by, lambda own, rows: _parts(own, readings[rows], transient[rows], position)
    )


def transients(
    monitor: Monitor,
    readings: Callable[[Codes], Array],
    clock: Array,
    scored: Codes,
    scored_by: Callable[[Codes], Codes],
    chosen: Codes,
) -> Array:
    """The soft sensor's transient by tag in some rows, from the scored rows that lead to them."""
    first = monitor.detectors[0]
    found = np.zeros((len(chosen), len(first.normal.low), len(first.quality.margin)))
    reach = max(
        each.quality.sensor.reach if each.quality.sensor else 0 for each in monitor.detectors
    )
    if not reach or not chosen.size:
        return found
    pieces = np.flatnonzero(np.diff(chosen // max(int(4 * reach), CHUNK_ROWS))) + 1
    for piece in np.split(np.arange(len(chosen)), pieces):
        rows = chosen[piece]
        start = clock.searchsorted(clock[rows[0]] - 2 * reach)
        led = scored[scored.searchsorted(start) : scored.searchsorted(rows[-1], "right")]
        modes = scored_by(led)
        for code in np.unique(modes).tolist():
            own, detector = led[modes == code], monitor.detectors[code]
            if sensor := detector.quality.sensor:
                lagging = sensor.transient_by_tag(
                    detector.normal.rows_of(readings(own)), clock[own]
                )
                found[piece[np.isin(rows, own)]] = lagging[np.isin(own, rows)]
    return found


def prediction_parts(detector: Detector, rows: Array, transient: Array) -> Array:
    """Rows x tags x quality tags: each tag's part in the predictions, from the centre to a row."""
    sensor, kernel = detector.quality.sensor, detector.kernel
    weights = (detector.projection.to_quality if sensor is None else sensor.weights).T[:, None, :]
    slopes = np.mean([kernel.gradient(share * rows, weights) for share in _PATH], axis=0)
    parts = np.moveaxis(slopes * rows, 0, -1) + transient
    return parts if sensor is None else parts + rows.clip(*sensor.bounds)[..., None] * sensor.gains


def row_by_row(
    monitor: Monitor,
    readings: Array,
    taken_out: Array,
    restart: Mask,
    scored_by: Codes,
    position: int | None,
    transient: Callable[[Codes], Array],
) -> Array:
    """The shares of consecutive rows in one statistic or, for None, in the health index."""
    parts = np.empty(readings.shape)

    def fill(rows: slice) -> None:
        if position is not None:
            values, lagging = readings[rows] - taken_out[rows], transient(np.r_[rows])
            parts[rows] = shares(to_statistic(monitor, values, lagging, scored_by[rows], position))
            return
        # With the memory of a few rows, as the health index has.
        led = np.arange(max(rows.start - _RUN_UP, 0), rows.stop)
        previous = np.where((restart[led] | (led == 0))[:, None], np.nan, readings[led - 1])
        evidence = departures(
            monitor, readings[led] - taken_out[led], previous - taken_out[led], scored_by[led]
        ).evidence
        is_known = ~np.isnan(evidence)
        sizes = ewma(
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
    normal = detector.normal
    known, before = normal.scaling.standardise(readings), normal.scaling.standardise(previous)
    rows = normal.filled(known, missing := np.isnan(known))
    shifts, gains = normal.fewest_shifts(rows, _MOST_CORRECTED, _WORTH_CORRECTING)
    corrected, is_corrected = rows - shifts, gains > 0

    # What is left is put down to each of the other tags alone.
    slope, curvature = corrected @ normal.precision, normal.precision.diagonal()
    charts = detector.evidence_of(Charts)
    if charts and detector.relations:
        # Far out the kernel is flat, and an estimate obeys only the linear relations.
        usable = (row_dot(rows, rows) < detector.reach / 2) & ~(missing | is_corrected).any(axis=1)
        weight = usable[:, None] / charts.usual[-1]
        curved = detector.relations.residual_shape(detector.kernel, rows)
        slope, curvature = slope + weight * curved[0], curvature + weight * curved[1]
    step = (slope / curvature).clip(*normal.plausible_corrections(corrected))
    evidence = np.where(is_corrected, np.copysign(gains, shifts), slope * np.abs(step))

    dynamics, ranges = detector.evidence_of(Dynamics), detector.evidence_of(Ranges)
    if dynamics and ranges:
        pairs = np.hstack([known, before])
        surprise = _surprise(dynamics.model, pairs)
        if is_corrected.any():
            without = _surprise(dynamics.model, np.where(np.tile(is_corrected, 2), np.nan, pairs))
            surprise = np.where(is_corrected, surprise, without)
        evidence = np.copysign(np.abs(evidence) + np.abs(surprise), evidence + surprise)
        # A reading far above its mean is called high, even where the others imply higher still.
        evidence = np.copysign(evidence, np.where(np.abs(known) > _PLAINLY_OFF, known, evidence))
        # A tag out of its range is an alarm by itself, and so weighs as much as a whole jump.
        beyond = ranges.excursions(pairs)
        evidence += np.copysign((beyond > 1) * beyond * dynamics.limits[0], known)
    evidence = np.where(missing, np.nan, evidence * ~normal.context)
    return Departures(known, np.where(is_corrected, shifts, step) + (known - rows), evidence)


def _parts(detector: Detector, readings: Array, transient: Array, position: int) -> Array:
    kernel, projection = detector.kernel, detector.projection
    rows = detector.normal.rows_of(readings)
    # A row is drawn in to where the kernel still has a slope.
    rows *= np.sqrt(np.minimum(detector.reach / 2 / (row_dot(rows, rows) + 1e-300), 1))[:, None]
    if position == len(projection.sizes):
        slope, curvature = projection.residual_shape(kernel, rows)
        return np.asarray(slope * np.abs(slope) / curvature)

    # Any one tag could cancel a T² of one component, so it is shared out along the way there.
    def gradient(at: Array) -> Array:
        scores = projection.apply(kernel.values(at), kernel.diagonal(at)).scores
        own = scores * projection.membership[:, position]
        return kernel.gradient(at, own @ projection.split(projection.matrix)[0].T)

    parts = rows * np.mean([gradient(share * rows) for share in _PATH], axis=0)
    if position == 0 and (sensor := detector.quality.sensor):
        to_Ty = prediction_parts(detector, rows, transient) @ sensor.whitener
        own = (to_Ty * to_Ty.sum(axis=1, keepdims=True)).sum(axis=2)
        # The integrated gradient above is of half the T².
        parts = own + 2 * parts * sensor.keeps_static
    return np.asarray(np.maximum(parts, -1e-9 * parts) * np.sign(rows))


def _surprise(model: Autoregression, pairs: Array) -> Array:
    """The prediction error that each tag accounts for, by a new fault or by a lasting one."""
    errors, (now, before) = model.residuals(pairs), np.split(model.whitener, 2)
    new, lasting = (
        errors @ way.T / np.sqrt(row_dot(way, way) + 1e-300) for way in (now, now + before)
    )
    larger = np.where(np.abs(lasting) > np.abs(new), lasting, new)
    return np.asarray(larger * np.abs(larger))
