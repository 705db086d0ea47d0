"""What one piece of a stream hands to the next, so that pieces score as the whole does."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tkdash.analytics.arrays import Array, Mask

Memory = dict[str, NDArray[Any]]
"""Of one part of the monitor. It starts empty, and holds only arrays of a bounded size."""

Memories = defaultdict[str, Memory]

_MOST_RECENT, _LONG_GAP = 200_000, 1e6


def with_past[Kind: np.generic](
    memory: Memory, key: str, new: NDArray[Kind], initial: NDArray[Kind]
) -> NDArray[Kind]:
    """`new` behind as many earlier values as `initial` has, which stands in for them at first."""
    whole = np.concatenate([memory.get(key, initial), new])
    memory[key] = whole[len(new) :].copy("K")
    return whole


def recent(
    memory: Memory, key: str, clock: Array, values: Array, span: float
) -> tuple[Array, Array]:
    """The clock and the values, behind those of the `span` before them."""
    whole = np.hstack([memory.get(key, np.empty((2, 0))), [clock, values]])
    if whole.size:
        memory[key] = whole[:, whole[0].searchsorted(whole[0, -1] - span) :][
            :, -_MOST_RECENT:
        ].copy()
    return whole[0], whole[1]


def steady_clock(times: Array, step: float, memory: Memory) -> Array:
    """In steps. Where time runs back, this goes on after a long gap."""
    before = with_past(memory, "time", times, times[:1])[:-1]
    jumps = np.where(times < before, (before - times) / step + _LONG_GAP, 0).cumsum()
    jumps += memory.get("jumps", 0)
    memory["jumps"] = jumps[-1:].copy()
    return times / step + jumps


def held[Kind: np.generic](
    memory: Memory, key: str, values: NDArray[Kind], where: Mask, initial: float = np.nan
) -> NDArray[Kind]:
    """Down each column, the value at the last row so far that `where` marks."""
    whole = np.concatenate([memory.get(key, np.full_like(values[:1], initial)), values])
    rows = np.arange(1, len(whole)).reshape(-1, *[1] * (values.ndim - 1))
    latest = np.take_along_axis(whole, np.maximum.accumulate(where * rows), axis=0)
    memory[key] = latest[-1:].copy()
    return latest


def latched(memory: Memory, key: str, on: Mask, off: Mask) -> Mask:
    """Down each column, true from where `on` is until `off` is. `on` wins."""
    return held(memory, key, on, on | off, False)


def rows_since(memory: Memory, key: str, marked: Mask, initial: float = np.inf) -> Array:
    """For each row, how many rows ago the last marked one was."""
    rows, before = np.arange(len(marked)), memory[key][0] if key in memory else initial
    since = rows - np.maximum.accumulate(np.where(marked, rows, -1.0 - before))
    memory[key] = since[-1:].copy()
    return since


class Periods:
    """Cuts the counted rows of a stream into periods of equal length, wherever its pieces end."""

    def __init__(self, memory: Memory, size: int, counted: Mask) -> None:
        self.memory, self.size, self._counted = memory, size, counted
        self._carried = int(memory["carried"][0]) if "carried" in memory else 0
        self._complete, rest = np.divmod(counted.cumsum() + self._carried, size)
        memory["carried"] = rest[-1:].astype(float)
        self.count = int(self._complete[-1])
        """How many periods this piece completes."""

    def means(self, key: str, values: Array) -> Array:
        """Periods x columns."""
        columns = values.T if self._counted.all() else values.T[:, self._counted]
        key, first = f"sum of {key}", self.size - self._carried
        carried = self.memory.get(key, 0.0)
        if not self.count:
            self.memory[key] = carried + columns.sum(axis=1)
            return values[:0]
        end = first + (self.count - 1) * self.size
        sums = np.empty((len(columns), self.count))
        sums[:, 0] = carried + columns[:, :first].sum(axis=1)
        sums[:, 1:] = columns[:, first:end].reshape(len(columns), -1, self.size) @ np.ones(
            self.size
        )
        self.memory[key] = columns[:, end:].sum(axis=1)
        return (sums / self.size).T

    def per_row[Kind: np.generic](
        self, key: str, values: NDArray[Kind], initial: NDArray[Kind]
    ) -> NDArray[Kind]:
        """For each row, the values of the last period that is complete with it."""
        held = with_past(self.memory, f"last {key}", values, initial[None])
        return held.T.take(self._complete, axis=-1).T

    def at_ends(self, values: Array) -> Array:
        """The value in the row that completes each period."""
        return values[self._complete.searchsorted(np.arange(1, self.count + 1))]
