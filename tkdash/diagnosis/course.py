"""How the tags ran through a stretch of rows, and which of them moved first."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from tkdash.analytics.arrays import Array, Codes
from tkdash.diagnosis.record import Record

BAND = 3
"""The normal band, in standard deviations about the mean."""

_LEAD_IN = 30
_DENSE_ROWS = 120
_LATER_ROWS = 150
# A tag has moved where it leaves its band and is outside for most of the next rows.
_ONSET_ROWS = 5


@dataclass(frozen=True)
class Course:
    """A sample of rows: every one around the start, and later the worst of each stretch."""

    rows: Codes
    deviations: Array
    expected: Array
    mean: Array
    scale: Array
    onsets: dict[str, int]
    """The row at which each tag that moved did so, the earliest first."""


def surroundings(record: Record, rows: slice) -> slice:
    margin = max(_LEAD_IN, (rows.stop - rows.start) // 8)
    return slice(max(rows.start - margin, 0), min(rows.stop + margin, record.rows))


def course(record: Record, rows: slice) -> Course:
    view, health = surroundings(record, rows), record.column("health")
    dense = slice(max(rows.start - _LEAD_IN, 0), min(rows.start + _DENSE_ROWS, view.stop))
    sample = np.concatenate([
        _worst_rows(health, slice(view.start, dense.start), _LEAD_IN),
        np.arange(dense.start, dense.stop),
        _worst_rows(health, slice(dense.stop, view.stop), _LATER_ROWS),
    ])  # fmt: skip
    seen, (mean, scale) = record.departures(sample), record.normal(sample)
    deviations = seen.from_normal.copy()
    # A drifting tag has moved only if it has left where it was.
    calibration = record.model.monitor.detectors[record.scored_by(sample[:1])[0]].calibration
    if calibration is not None:
        deviations -= np.nan_to_num(deviations[0]) * calibration.envelope.drifting

    # The tag behind an alarm may be within its band, and still far from where the others put it.
    alarmed = np.flatnonzero(health[sample] > 1)
    leading = np.abs(np.nan_to_num(seen.evidence[alarmed])).argmax(axis=1)
    leads_most = np.bincount(leading)[leading] > len(leading) / 2
    alarmed, leading = alarmed[leads_most], leading[leads_most]
    evidence, own = seen.evidence[alarmed, leading], deviations[alarmed, leading]
    hidden = np.sign(evidence) * np.minimum(np.sqrt(np.abs(evidence)), 2 * BAND)
    deviations[alarmed, leading] = np.where(np.abs(own) > BAND, own, hidden)

    recorded = record.recorded(sample)
    expected = recorded - seen.from_expected * scale
    return Course(
        sample, deviations, expected, mean, scale, _onsets(record, rows, sample, deviations)
    )


def _worst_rows(health: Array, rows: slice, count: int) -> Codes:
    size = max(-(-(rows.stop - rows.start) // count), 1)
    padded = np.pad(np.nan_to_num(health[rows]), (0, -(rows.stop - rows.start) % size))
    return np.asarray(np.arange(rows.start, rows.stop, size) + padded.reshape(-1, size).argmax(1))


def _onsets(record: Record, rows: slice, sample: Codes, deviations: Array) -> dict[str, int]:
    outside = np.abs(deviations) > BAND
    ahead = uniform_filter1d(
        outside.astype(float), _ONSET_ROWS, axis=0, mode="constant", origin=-(_ONSET_ROWS // 2)
    )
    moved = outside & ((ahead > 0.5) | (np.abs(deviations) > 2 * BAND))
    # An excursion that was over before the stretch began is no part of it.
    before = sample < rows.start
    moved[before] &= np.logical_and.accumulate(ahead[before][::-1] > 0.3)[::-1]
    moved[sample >= rows.stop] = False
    first, tags = moved.argmax(axis=0), np.flatnonzero(moved.any(axis=0))
    order = tags[np.lexsort((-np.abs(deviations[first[tags], tags]), first[tags]))]
    return {record.model.tags[tag]: int(sample[first[tag]]) for tag in order}
