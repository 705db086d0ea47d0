"""How the tags ran through a stretch of rows, and which of them moved first."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.normal import BAND
from tkdash.analytics.policy import Verdict
from tkdash.diagnosis.record import Record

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
    """From `mean`, which is where the plant stood before if it had moved since training."""
    expected: Array
    mean: Array
    scale: Array
    onsets: dict[str, int]
    """The row at which each tag that moved did so, the earliest first."""


def surroundings(record: Record, rows: slice) -> slice:
    margin = max(_LEAD_IN, (rows.stop - rows.start) // 8)
    return slice(max(rows.start - margin, 0), min(rows.stop + margin, record.rows))


def course(record: Record, rows: slice, *, standing: bool = False) -> Course:
    view, health = surroundings(record, rows), record.column("health")
    dense = slice(max(rows.start - _LEAD_IN, 0), min(rows.start + _DENSE_ROWS, view.stop))
    sample = np.concatenate([
        _worst_rows(health, slice(view.start, dense.start), _LEAD_IN),
        np.arange(dense.start, dense.stop),
        _worst_rows(health, slice(dense.stop, view.stop), _LATER_ROWS),
    ])  # fmt: skip
    baseline, (mean, scale) = record.baseline(rows.start) * (not standing), record.normal(sample)
    seen = record.departures(sample, baseline)
    seen.from_normal[stopped := record.codes("verdict")[sample] == Verdict.STOPPED] = np.nan
    seen.from_expected[stopped] = np.nan
    expected = record.readings(sample) - seen.from_expected * scale
    onsets = _onsets(record, rows, sample, seen.from_normal)
    return Course(sample, seen.from_normal, expected, mean + baseline, scale, onsets)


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
