"""Finding the few tags that drive a quality tag, each with its dead time and lag.

Tags are added one by one while they explain more than the best of so many candidates would by
chance. After each, every dead time and lag is chosen again, given the others.
"""

from functools import cache
from heapq import nlargest

import numpy as np

from tkdash.analytics.arrays import TINY, Array, Codes, Mask, chunks, ewma
from tkdash.analytics.quality.lags import Path, lagged, rows_from

_MOST_RESULTS, _MOST_TAGS, _MOST_PATHS = 500, 60, 6
_COARSE, _FINE = 60, 120
_COARSE_LAGS = (0, 2, 8, 32)
_FINE_LAGS = (0, 1, 2, 3, 4, 6, 8, 11, 16, 23, 32)
_DRIFT_SMOOTHING = 0.2

Grid = tuple[list[tuple[float, float]], Array]
"""Pairs of dead time and lag, and a tag seen through each: pairs x results."""


class Search:
    def __init__(
        self, rows: Array, clock: Array, at: Codes, results: Array, longest: float
    ) -> None:
        """`results` belong to the rows `at`. Dead times are tried up to `longest`."""
        self._rows, self._clock, self._at, self._longest = rows, clock, at, longest
        self._steps = np.diff(clock, prepend=-np.inf)
        self._sample = slice(None, None, 1 + (len(at) - 1) // _MOST_RESULTS)
        self._results = _without_drift(results[None, self._sample])[0]
        self._fine = cache(lambda tag: self._grids(slice(tag, tag + 1), _FINE, _FINE_LAGS)[0])
        groups = (
            self._grids(some, _COARSE, _COARSE_LAGS) for some in chunks(rows.shape[1], size=16)
        )
        grids = enumerate(seen for group in groups for _, seen in group)
        likeliest = nlargest(_MOST_TAGS, grids, key=lambda one: _gains(one[1], self._results).max())
        self._coarse = dict(likeliest)

    def paths(self, usable: Mask) -> list[Path]:
        """From the usable results alone."""
        usable = usable[self._sample]
        results, chosen = self._results * usable, dict[int, int]()
        candidates = sum(map(len, self._coarse.values()))
        by_chance = np.exp(-(2 * np.log(candidates) + 2) / usable.sum())

        def inputs(choice: dict[int, int]) -> Array:
            columns = [self._fine(tag)[1][pair] for tag, pair in choice.items()]
            return np.array(columns).reshape(len(choice), len(usable)) * usable

        def best_pair(tag: int, choice: dict[int, int]) -> int:
            others = inputs({other: pair for other, pair in choice.items() if other != tag})
            return int(_gains(_left_by(others, self._fine(tag)[1] * usable), results).argmax())

        left = results
        while len(chosen) < min(_MOST_PATHS, len(self._coarse)):
            unused = (tag for tag in self._coarse if tag not in chosen)
            new = max(unused, key=lambda tag: _gains(self._coarse[tag], left).max())
            trial = dict(chosen)
            for tag in (new, *chosen, new)[: 1 + 2 * len(chosen)]:
                trial[tag] = best_pair(tag, trial)
            rest = _left_by(inputs(trial), results)
            if rest @ rest >= by_chance * (left @ left) or left @ left < TINY:
                break
            chosen, left = trial, rest
        gains = np.linalg.lstsq(inputs(chosen).T, results)[0].tolist()
        return [
            Path(tag, *self._fine(tag)[0][pair], gain)
            for (tag, pair), gain in zip(chosen.items(), gains, strict=True)
        ]

    def predict(self, paths: list[Path]) -> Array:
        """For every result, but for a constant."""
        total = np.zeros(len(self._at))
        for tag, dead_time, lag, gain in paths:
            moments = self._clock[self._at] - dead_time
            seen = lagged(self._rows[:, [tag]], self._steps, lag, {})[:, 0]
            total += gain * seen[rows_from(self._clock, moments)]
        return total

    def _grids(self, tags: slice, count: int, lags: tuple[int, ...]) -> list[Grid]:
        dead_times = np.arange(0, self._longest + 1, np.ceil(self._longest / count)).tolist()
        constants = [lag * max(round(self._longest / _COARSE), 1.0) for lag in lags]
        moments = self._clock[self._at[self._sample]] - np.array(dead_times)[:, None]
        rows, values = rows_from(self._clock, moments), np.asfortranarray(self._rows[:, tags])
        seen = [lagged(values, self._steps, lag, {}).T.take(rows, axis=1) for lag in constants]
        pairs = [(dead, lag) for lag in constants for dead in dead_times]
        return [(pairs, _without_drift(each)) for each in np.concatenate(seen, axis=1)]


def _without_drift(series: Array) -> Array:
    """Each row of them, less the average of its own past."""
    series = series - series[:, :1]
    past = ewma(series.T, _DRIFT_SMOOTHING, np.zeros(series.shape[1], dtype=bool), 0.0).T
    series[:, 1:] -= past[:, :-1]
    return series


def _left_by(inputs: Array, series: Array) -> Array:
    basis = np.linalg.qr(inputs.T)[0]
    return series - series @ basis @ basis.T


def _gains(candidates: Array, results: Array) -> Array:
    """What each would take off the sum of squares."""
    return np.asarray((candidates @ results) ** 2 / (np.vecdot(candidates, candidates) + 1e-9))
