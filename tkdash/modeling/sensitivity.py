"""How small a shift a model sees in each tag, and which training rows dull it."""

from copy import deepcopy

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import Array, stretches
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.modeling.model import Model
from tkdash.modeling.stream import Stream
from tkdash.modeling.timeline import Period, periods_of
from tkdash.progress import Progress

Shift = tuple[float, float] | None
"""In the tag's unit, and in standard deviations. None where none is seen."""

# In standard deviations; four halvings choose among them.
_SIZES = np.append(2 ** (np.arange(15) / 2 - 3), np.inf)
_ROWS, _JUDGED_ROWS, _SEEN = 50, 20, 0.75
_LEAD_IN_ROWS = 5000
_MOST_TRIED, _TRIED_CELLS = 60, 10_000

_BLOCKS, _LONGEST_SPOILER = 100, 15
# How much louder than the rest a stretch is, and by how much it has to widen a tag's normal.
_LOUD, _SPOILS = 6, 1.5
_MOST_SPOILERS, _SAMPLE_ROWS = 3, 20_000


class Spoiler(Struct, frozen=True):
    period: Period
    tag: str
    widening: float

    def __str__(self) -> str:
        return (
            f"From {self.period[0]} to {self.period[1]}, {self.tag} strays so far that it is "
            f"watched {self.widening:.1f} times less closely. "
            "Exclude that stretch unless it is normal."
        )


@single_threaded_blas()
def smallest_shifts(
    model: Model, frame: pd.DataFrame, scores: pd.DataFrame, progress: Progress
) -> dict[str, Shift]:
    """Run the monitor up to two calm stretches, and shift a tag up in one and down in the other."""
    trials, codes = [], model.mode_codes(scores)
    for sign, start in zip((1, -1), _calm_starts(scores), strict=True):
        stream, rows = model.stream(), frame.iloc[start : start + _ROWS]
        stream.score(frame.iloc[max(start - _LEAD_IN_ROWS, 0) : start])
        scale = model.monitor.detectors[max(codes[start], 0)].normal.scaling.scale
        values = model.readings(rows).copy()
        values[:, : len(scale)] = model.unfrozen(values[:, : len(scale)])
        trials.append((stream, values, rows.index, sign * scale))

    def is_seen(tag: int, size: float) -> bool:
        return all(
            _alarms(
                model,
                stream,
                values + size * steps[tag] * (np.arange(values.shape[1]) == tag),
                index,
            )
            for stream, values, index, steps in trials
        )

    watched = [
        at
        for at, tag in enumerate(model.tags)
        if tag not in model.context and not any(np.isnan(trial[1][:, at]).all() for trial in trials)
    ]
    most = int(np.clip(_TRIED_CELLS // len(model.tags), 1, _MOST_TRIED))
    tried, shifts = watched[:: -(-len(watched) // most) or 1], dict[str, Shift]()
    for done, tag in enumerate(tried):
        progress(done / len(tried), "Finding the smallest shifts that are seen")
        low, high = 0, len(_SIZES) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if is_seen(tag, _SIZES[middle]) else (middle + 1, high)
        size = float(_SIZES[high])
        shifts[model.tags[tag]] = (
            None if np.isinf(size) else (size * float(trials[0][3][tag]), size)
        )
    return shifts


def spoilers(model: Model, table: pd.DataFrame) -> list[Spoiler]:
    """Short stretches that hold most of a tag's variance about what the others imply."""
    sample = table.iloc[:: 1 + len(table) // _SAMPLE_ROWS]
    if len(sample) < 2 * _BLOCKS:
        return []
    values = model.readings(sample)
    scored = model.stream().advance(values, sample.index)
    values = values[:, : len(model.tags)]
    residuals = model.monitor.by_mode(
        scored.scored_by,
        lambda own, rows: own.normal.rows_of(values[rows]) @ own.normal.to_residuals,
    )
    usable = ~np.isnan(scored.health) & (scored.mode_state == 0)
    edges = np.linspace(0, len(sample), _BLOCKS + 1).astype(int)
    # The median of each block, so that spikes, which calibration passes over, do not count.
    loudness = np.array(
        [
            np.median(block, axis=0)
            for block in np.split(residuals**2 * usable[:, None], edges[1:-1])
        ]
    )

    found = []
    for tag, blocks in zip(model.tags, loudness.T, strict=True):
        usual = np.quantile(blocks, 0.75)
        loud = stretches(blocks > _LOUD * usual).tolist()
        if usual > 0 and loud:
            first, end = max(loud, key=lambda span: blocks[slice(*span)].sum())
            widening = float(np.sqrt(blocks.mean() / np.delete(blocks, slice(first, end)).mean()))
            if end - first <= _LONGEST_SPOILER and widening > _SPOILS:
                found.append((widening, max(first - 1, 0), min(end + 1, _BLOCKS), tag))
    chosen, taken = [], np.zeros(_BLOCKS, dtype=bool)
    for widening, first, end, tag in sorted(found, reverse=True):
        if not taken[first:end].any():
            chosen.append(
                Spoiler(periods_of(sample.index, [edges[[first, end]].tolist()])[0], tag, widening)
            )
            taken[first:end] = True
    return chosen[:_MOST_SPOILERS]


def _alarms(model: Model, warmed_up: Stream, values: Array, index: pd.Index) -> bool:
    stream = model.stream()
    stream.state = deepcopy(warmed_up.state)
    return bool(np.mean(stream.advance(values, index).health[-_JUDGED_ROWS:] > 1) >= _SEEN)


def _calm_starts(scores: pd.DataFrame) -> list[int]:
    """In each half of the rows, the last stretch with the fewest alarms and gaps."""
    busy = ~(scores["health"] <= 1) | (scores["held_by"] == "transition")
    counts = busy.rolling(_ROWS, min_periods=1).sum().to_numpy()[_ROWS - 1 :]
    if len(counts) < 2:
        return [0, 0]
    halves = np.array_split(np.arange(len(counts)), 2)
    return [int(half[::-1][counts[half][::-1].argmin()]) for half in halves]
