"""Alarms that a fixed rule raises, and what a model cannot see, in words."""

import numpy as np

from tkdash.analytics.evidence import Signal
from tkdash.analytics.evidence.constants import Constants
from tkdash.analytics.evidence.specification import Specification
from tkdash.diagnosis.record import Record
from tkdash.modeling.tags import listing

_JUDGED_ROWS = 30


def broken_rules(record: Record, rows: slice) -> dict[str, str]:
    """For each tag that leaves its specification, or its constant, as the rows begin: how."""
    names, detector, found = record.model.inputs, record.detector_at(rows.start), {}
    judged = slice(rows.start, min(rows.stop, rows.start + _JUDGED_ROWS))
    values, signals = record.with_results(judged), set(record.scores["raised_by"].iloc[judged])
    before = record.with_results(slice(max(rows.start - 1, 0), rows.start))
    is_new = record.codes("raised_by")[rows.start] < Signal.SPECIFICATION
    if signals & {"specification", "quality"} and (limits := detector.evidence_of(Specification)):
        beyond = np.nan_to_num(limits.beyond(values[:, limits.columns]))
        # An event on top of a broken specification has a cause of its own.
        was_out = (limits.beyond(before[:, limits.columns]) > 0).any(axis=0) & is_new
        for at in np.flatnonzero((beyond > 0).any(axis=0) & ~was_out).tolist():
            value = values[beyond[:, at].argmax(), limits.columns[at]]
            side, end = (
                ("above", limits.high[at]) if value > limits.high[at] else ("below", limits.low[at])
            )
            found[names[limits.columns[at]]] = f"reads {value:.6g}, {side} its limit of {end:g}"
    if "constant" in signals and (constants := detector.evidence_of(Constants)):
        off = np.abs(constants.departures(values)) > constants.tolerances
        was_off = (np.abs(constants.departures(before)) > constants.tolerances).any(axis=0)
        new = off.any(axis=0) & ~was_off
        for at in np.flatnonzero(new if new.any() else off.any(axis=0)).tolist():
            tag = names[constants.columns[at]]
            value = values[off[:, at].argmax(), constants.columns[at]]
            found.setdefault(
                tag, f"reads {value:.6g}, and in training was {record.model.left_out[tag]}"
            )
    return found


def blind_spots(record: Record, rows: slice) -> list[str]:
    """What the model could not see in most of these rows."""
    model, lines = record.model, []
    sample = np.arange(rows.start, rows.stop, 1 + (rows.stop - rows.start) // 1000)
    sample = sample[~np.isnan(record.column("health")[sample])]
    if not sample.size:
        return []
    readings, (mean, scale) = record.readings(sample), record.normal(sample)
    if lost := [
        tag for tag, gaps in zip(model.tags, np.isnan(readings).T, strict=True) if gaps.mean() > 0.5
    ]:
        lines.append(f"Missing or frozen, and so not watched: {listing(lost, 3)}.")
    absent = np.isnan(record.recorded(sample)).all(axis=0)[len(model.tags) :]
    if lost := [tag for tag, gone in zip(model.others, absent, strict=False) if gone]:
        lines.append(f"No readings of {listing(lost, 3)}.")

    normal = record.detector_at(int(sample[-1])).normal
    beyond = np.nan_to_num(normal.beyond_range((readings - mean) / scale)) * normal.context
    for at in np.flatnonzero((beyond != 0).mean(axis=0) > 0.5).tolist():
        low, high = normal.scaling.restore(np.array([normal.low, normal.high]))[:, at]
        lines.append(
            f"{model.tags[at]} is outside its trained range of {low:.4g} to {high:.4g}, "
            "so the model extrapolates."
        )
    recent = model.pace.times(record.frame.index[max(rows.stop - 100, 0) : rows.stop])
    if model.pace.breaks(recent).mean() > 0.5:
        lines.append(
            "The time step differs from training, so sudden small changes are seen less well."
        )
    return lines
