"""Telling a fault of an instrument from one of the process."""

import numpy as np

from tkdash.analytics.normal import BAND
from tkdash.diagnosis.record import Record

_JUDGED_ROWS = 120
_ABSURD_DEVIATIONS = 200
# With the leading tag estimated, at most this share of the alarms may be left.
_LEFT_OVER = 0.2
_LEADS = 0.7


def instrument_fault(record: Record, rows: slice, leader: str) -> str:
    """Why the leading tag's instrument is the likely cause of an alarm; else nothing."""
    model, tag = record.model, record.model.tags.index(leader)
    judged = np.arange(rows.start, min(rows.stop, rows.start + _JUDGED_ROWS))
    alarmed, baseline = record.column("health")[judged] > 1, record.baseline(rows.start)
    if not alarmed.any():
        return ""
    values, seen = record.recorded(judged), record.departures(judged[alarmed], baseline)
    deviations = np.abs(np.nan_to_num(seen.from_normal))
    if (np.delete(np.median(deviations, axis=0), tag) > BAND).any():
        return ""
    # The averages keep the index up for a while after a short fault has gone.
    sizes = np.abs(np.nan_to_num(seen.evidence))
    if sizes.sum(axis=1) @ (sizes.argmax(axis=1) == tag) < _LEADS * sizes.sum():
        return ""
    others = np.full(values.shape, np.nan)
    others[:, : len(baseline)] = record.readings(judged) - baseline
    others[:, tag] = np.nan
    without = model.stream().advance(others, record.frame.index[judged]).health
    if np.mean(without[alarmed] > 1) > _LEFT_OVER:
        return ""

    if deviations[:, tag].max() > _ABSURD_DEVIATIONS:
        value = values[alarmed][deviations[:, tag].argmax(), tag]
        return f"{leader} reads {value:.6g}, which is absurd"
    freezing = model.monitor.freezing
    ahead = record.recorded(slice(rows.start, rows.start + _JUDGED_ROWS))[:, : len(baseline)]
    if freezing and (stuck := freezing.stuck(ahead, {})[:, tag]).any():
        return f"{leader} is stuck at {ahead[stuck.argmax(), tag]:.6g}"
    return f"{leader} alone explains it"


def lost_tags(record: Record, rows: slice) -> tuple[list[str], str]:
    """The tags that the model most often had to estimate, and what is wrong with the first."""
    sample = np.arange(rows.start, rows.stop, 1 + (rows.stop - rows.start) // 1000)
    lacking = np.isnan(record.readings(sample))
    counts = lacking.sum(axis=0)
    lost = [at for at in np.argsort(-counts, kind="stable") if 2 * counts[at] >= counts.max()]
    recorded = record.tag_values[lost[0]][sample][lacking[:, lost[0]]]
    frozen = recorded[~np.isnan(recorded)]
    state = f"frozen at {frozen[0]:.6g}" if 2 * frozen.size > recorded.size else "missing"
    names, more = [record.model.tags[at] for at in lost], len(lost) - 1
    return names[:3], f"{names[0]} is {state}" + f", and {more} more tags are lost" * bool(more)
