"""Lab results: which are real, when each is known, and which process rows made its sample."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes, Mask
from tkdash.analytics.memory import Memory, held, steady_clock, with_past
from tkdash.analytics.quality.lags import TIE, rows_from

_HELD_ROWS, _NEAR = 4, 5
_MOST_SAMPLES = 1000
_CANDIDATES = 60
_MOST_WILD, _WILD_RANGES = 2, 2
# A delay has to cut the error of predicting the results by this share.
_WORTHWHILE, _BEYOND_CHANCE = 0.15, 0.02


class Timing(NamedTuple):
    """When consecutive rows were read, and the lab results that came with them."""

    clock: Array
    blank: Mask
    """The rows without usable process readings."""
    entered: Array
    """When the plant entered the row's mode."""
    results: Array
    """Rows x quality tags: each result in the row in which it becomes known; NaN elsewhere."""
    sampled: Array
    """When the product of the last known result was made."""


class Lab(Struct, frozen=True):
    step: float
    """Between the training rows, in seconds or rows. It is the unit of all other times here."""
    delays: Array
    """For each quality tag, from the process to a result's stamp."""
    is_held: Mask
    """The tags whose result the historian repeats until the next."""
    window: float = 0.0
    turnaround: float = 0.0
    """From a result's stamp until it is known."""

    def clock(self, times: Array, memory: Memory) -> Array:
        return steady_clock(times, self.step, memory)

    def wait(self, tag: int) -> float:
        return float(self.delays[tag]) + self.turnaround

    def new_results(self, values: Array, memory: Memory) -> Array:
        """Without held copies."""
        last = np.where(self.is_held, held(memory, "last", values, ~np.isnan(values)), values)
        before = with_past(memory, "before", last, np.full_like(values[:1], np.nan))[:-1]
        return np.where(values == before, np.nan, values)

    def arrivals(self, results: Array, clock: Array, memory: Memory) -> tuple[Array, Array]:
        """Move each result from the row of its stamp to where it is known. Gives the stamps too."""
        if not self.turnaround:
            return results, np.broadcast_to(clock[:, None], results.shape)
        rows, tags = np.nonzero(~np.isnan(results))
        earlier = memory.get("waiting", np.empty((3, 0)))
        waiting = np.hstack([earlier, [tags, clock[rows], results[rows, tags]]])
        rows = rows_from(clock, waiting[1] + self.turnaround)
        memory["waiting"], due = waiting[:, rows == len(clock)], rows < len(clock)
        arrived = np.full((2, *results.shape), np.nan)
        arrived[:, rows[due], waiting[0, due].astype(np.intp)] = waiting[1:, due]
        return arrived[1], arrived[0]


def is_held(values: Array) -> bool:
    changes = np.flatnonzero(np.diff(values[~np.isnan(values)], prepend=np.nan) != 0)
    return len(changes) > 1 and bool(np.median(np.diff(changes)) >= _HELD_ROWS)


def wild_results(results: Array) -> Mask:
    """The one or two at either end that lie far beyond the others, as a slip of the pen does."""
    ordered = np.sort(results)
    low, high = ordered[_MOST_WILD], ordered[-1 - _MOST_WILD]
    beyond = np.abs(results - results.clip(low, high))
    return (beyond > _WILD_RANGES * (high - low)) & (high > low)


def longest_delay(interval: float, rows: float) -> float:
    """That is worth trying, for results this far apart."""
    return float(np.ceil(min(max(2 * interval, _CANDIDATES), rows / 10)))


def rows_before(clock: Array, moments: Array) -> Codes:
    """The last row at or before each moment, or -1 where none is near it."""
    rows = np.searchsorted(clock, moments + TIE, "right") - 1
    return np.where((rows >= 0) & (moments - clock[rows] <= _NEAR), rows, -1)


def window_means(rows: Array, clock: Array, ends: Codes, window: float) -> Array:
    """For each of `ends`, the mean of the rows in the `window` up to and including it."""
    if not window:
        return rows[ends]
    starts = np.minimum(np.searchsorted(clock, clock[ends] - window + TIE, "right"), ends)
    sums = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0)])
    return np.asarray((sums[ends + 1] - sums[starts]) / (ends + 1 - starts)[:, None])


def suggest_delay(readings: Array, clock: Array, results: Array, stamps: Array) -> float:
    """The delay at which a ridge regression best predicts the results; 0 unless clearly better."""
    longest = int(longest_delay(float(np.median(np.diff(stamps))), len(clock)))
    usable = np.flatnonzero(stamps >= clock[0] + longest)
    usable = usable[:: 1 + len(usable) // _MOST_SAMPLES]
    if len(usable) < 20 or not results[usable].std():
        return 0.0
    results, stamps = _standardised(results[usable, None]), stamps[usable]

    def error(*delays: int) -> float:
        rows = (np.searchsorted(clock, stamps - delay + TIE, "right") - 1 for delay in delays)
        seen = np.hstack([readings[np.maximum(at, 0)] for at in rows])
        return _left_out_error(_standardised(seen), results)

    stride = 1 + longest // _CANDIDATES
    best = min(range(0, longest + 1, stride), key=error)
    while stride > 1:
        stride = (stride + 1) // 2
        best = min((max(best - stride, 0), best, best + stride), key=error)
    # Where some tags act sooner, this is their dead times and not the lab's delay.
    sooner = (error(best, best * part // 8) for part in range(8))
    is_common = min(sooner) > (1 - _BEYOND_CHANCE) * error(best)
    return best if is_common and error(best) < (1 - _WORTHWHILE) * min(error(0), 1) else 0.0


def _standardised(values: Array) -> Array:
    known = ~np.isnan(values)
    mean = np.nansum(values, axis=0) / np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, values - mean, 0)
    return np.asarray(centred / (centred.std(axis=0) + 1e-300))


def _left_out_error(rows: Array, results: Array) -> float:
    """The mean squared error of predicting each result from all the others."""
    vectors, spreads, _ = np.linalg.svd(rows, full_matrices=False)
    kept = spreads**2 / (spreads**2 + rows.shape[1] / 2)
    leverage = vectors**2 @ kept + 1 / len(rows)
    errors = (results - vectors * kept @ (vectors.T @ results)) / (1 - leverage)[:, None]
    return float(np.mean(errors**2))
