"""Predicted quality at one moment: how it got there, and what a move would make of it."""

from collections.abc import Sequence

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.analytics.contributions import prediction_parts
from tkdash.analytics.detector import Detector
from tkdash.analytics.quality.moves import WhatIf
from tkdash.diagnosis.record import Record

LAB_FEEDBACK, MODE = "Lab feedback", "Change of mode"


def why_it_moved(record: Record, tag: str, first: int, last: int) -> list[tuple[str, float]]:
    """Each cause with its part in the prediction's move between two rows, the largest first."""
    position, rows = record.model.quality.index(tag), np.array([first, last])
    parts, bases = [], []
    for row in rows.tolist():
        detector, standing, transient = _as_seen(record, row)
        scaling = detector.quality.scaling
        parts.append(
            (prediction_parts(detector, standing, transient) * scaling.scale)[0, :, position]
        )
        bases.append(scaling.restore(detector.project(0 * standing).predicted)[0, position])
    corrections = [_correction(record, row)[position] for row in rows.tolist()]
    causes = [*zip(record.model.tags, (parts[1] - parts[0]).tolist(), strict=True)]
    causes += [(MODE, bases[1] - bases[0]), (LAB_FEEDBACK, corrections[1] - corrections[0])]
    return sorted((each for each in causes if each[1]), key=lambda each: -abs(each[1]))


def what_if(record: Record, row: int, adjustable: Sequence[str]) -> WhatIf:
    detector, standing, _ = _as_seen(record, row)
    tags = np.array([record.model.tags.index(tag) for tag in adjustable], dtype=np.intp)
    margins = _quality(record, row, "high") - _quality(record, row, "predicted")
    return WhatIf(detector, standing[0], tags, _correction(record, row), margins)


def _correction(record: Record, row: int) -> Array:
    detector, standing, transient = _as_seen(record, row)
    modelled = detector.project(standing, transient.sum(axis=1)).predicted[0]
    return _quality(record, row, "predicted") - detector.quality.scaling.restore(modelled)


def _as_seen(record: Record, row: int) -> tuple[Detector, Array, Array]:
    detector, rows = record.detector_at(row), np.array([row])
    return detector, detector.normal.rows_of(record.readings(rows)), record.transients(rows)


def _quality(record: Record, row: int, name: str) -> Array:
    return np.array([record.column(f"{tag}_{name}")[row] for tag in record.model.quality])
