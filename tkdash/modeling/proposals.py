"""A running condition and context tags, as the data suggests them to an engineer."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Mask, known_values, row_dot, stretches
from tkdash.analytics.normal import fit_precision
from tkdash.modeling.tags import readings
from tkdash.modeling.timeline import pace_of
from tkdash.times import duration_text

_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 2_000_000
_CUTS = (0.2, 0.3, 0.1, 0.4, 0.5)
_FEWEST_STOPPED, _MOST_STOPPED, _SHORTEST_STOP = 0.005, 0.8, 10
# In standard deviations while running: how far a tag moves in a stop.
_ANSWERS = 1.5
_FALLS = 0.7
_LONGEST_START_UP = 200
_WEATHER = re.compile(r"amb(ient)?(\b|_)|outside|outdoor|weather|humidity", re.IGNORECASE)
_LOAD = re.compile(r"load|throughput|\b[mk]w\b|production rate", re.IGNORECASE)
_EXPLAINS = 0.4


class Stops(NamedTuple):
    condition: str
    start_up: str
    """Empty where none is seen."""


def propose_running(frame: pd.DataFrame) -> Stops | None:
    """The tag that falls to under half for long stretches, while most other tags fall too."""
    tags, values, stride = _sample(frame)
    found = []
    for at, column in enumerate(values.T):
        if "`" in tags[at] or not (known := known_values(column)).size:
            continue
        low, high = np.quantile(known, [_FEWEST_STOPPED / 2, 0.9]).clip(0).tolist()
        for exact in low + (high - low) * np.array(_CUTS) if low < high / 2 else ():
            cut = float(f"{exact:.2g}")
            if _is_stop(column, stopped := column <= cut):
                starts = np.count_nonzero(np.diff(known <= cut))
                depth = 1 - max(np.median(column[stopped]), 0) / high
                found.append((depth * np.count_nonzero(stopped) / (starts + 1), at, cut))
    # The longest and deepest stops with the fewest starts are the cleanest cut.
    for _, at, cut in sorted(found, key=lambda each: -each[0])[:10]:
        stopped, others = values[:, at] <= cut, np.delete(values, at, axis=1)
        running = pd.DataFrame(others[values[:, at] > cut])
        low, middle, high = running.quantile([0.16, 0.5, 0.84]).to_numpy()
        deviations = np.abs(others - middle) / np.where(high > low, (high - low) / 2, np.nan)
        moves = pd.DataFrame(deviations[stopped]).median().dropna()
        falls = pd.DataFrame(others[stopped]).median().abs() < _FALLS * np.abs(middle)
        if (moves > _ANSWERS).mean() >= 0.5 and falls.mean() >= 0.5:
            name = tags[at] if tags[at].isidentifier() else f"`{tags[at]}`"
            rows = stride * _start_up_rows(values, stopped)
            pace = pace_of(frame.index)
            length = (
                duration_text(rows * pace.usual) if pace.stamped else f"{rows * pace.usual:.0f}"
            )
            return Stops(f"{name} > {cut:g}", length * bool(rows))
    return None


def propose_context(frame: pd.DataFrame, units: Mapping[str, str]) -> list[str]:
    """Tags named after the weather, and the one that most others follow, as they do a load."""
    tags, values, _ = _sample(frame)
    table = pd.DataFrame(values, columns=tags)
    rows = ((table - table.mean()) / table.std()).dropna(axis=1, how="all").fillna(0)
    proposed = [tag for tag in rows.columns if _WEATHER.search(tag)]
    if rows.shape[1] > 3:
        squares = (rows.T @ rows / len(rows)) ** 2
        explains = (squares.sum() - 1) / (len(squares) - 1)
        leading = explains[explains > max(_EXPLAINS, 0.9 * explains.max())].sort_values(
            ascending=False
        )
        loads = [tag for tag in leading.index if _LOAD.search(tag)]
        loads += [tag for tag in leading.index if _LOAD.search(units.get(tag, ""))]
        proposed += (loads or list(leading.index))[:1]
    return list(dict.fromkeys(proposed))


def _sample(frame: pd.DataFrame) -> tuple[list[str], Array, int]:
    numbers = frame.select_dtypes("number")
    stride = 1 + max(len(frame) // _SAMPLE_ROWS, numbers.size // _SAMPLE_CELLS)
    return (
        list(map(str, numbers.columns)),
        readings(numbers[::stride], range(numbers.shape[1])),
        stride,
    )


def _is_stop(column: Array, stopped: Mask) -> bool:
    lengths = np.diff(stretches(stopped))
    if (
        not _FEWEST_STOPPED < stopped.mean() < _MOST_STOPPED
        or not (running := known_values(column[~stopped])).size
    ):
        return False
    lasts = lengths[lengths >= _SHORTEST_STOP].sum() > 0.8 * lengths.sum()
    return bool(lasts and np.median(column[stopped]) < np.median(running) / 2)


def _start_up_rows(values: Array, stopped: Mask) -> int:
    """The usual time until the tags have settled, and half as much again."""
    table = pd.DataFrame(values)
    rows = (
        ((table - table[~stopped].mean()) / table[~stopped].std())
        .replace([-np.inf, np.inf], 0)
        .fillna(0)
        .to_numpy()
    )
    distances = row_dot(
        rows @ fit_precision(rows[~stopped], np.zeros_like(rows[~stopped], dtype=bool)), rows
    )
    unsettled = distances > np.quantile(distances[~stopped], 0.95)
    ends = [end for first, end in stretches(stopped).tolist() if end - first >= _SHORTEST_STOP]
    lengths = [
        int(np.append(unsettled[end : end + _LONGEST_START_UP], False).argmin()) for end in ends
    ]
    return int(1.5 * np.median(lengths or [0]))
