"""How one quality tag answers to the recent past of the process tags."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes, ewma
from tkdash.analytics.memory import Memory, recent

TIE = 1e-4
"""Two moments this close are the same, whatever rounding has made of them."""


class Path(NamedTuple):
    """First order plus dead time, from one tag."""

    tag: int
    dead_time: float
    lag: float
    gain: float


class Lags(Struct, frozen=True):
    time_constants: Array
    """Of first-order lags in series. Their outputs are ever older averages of each tag."""
    weights: Array
    """(The present row, then each of those outputs) x tags."""
    paths: list[Path]

    @property
    def gains(self) -> Array:
        """Of each tag, once all has settled."""
        gains: Array = self.weights.sum(axis=0)
        for path in self.paths:
            gains[path.tag] += path.gain
        return gains

    @property
    def reach(self) -> float:
        """How far back the process still matters."""
        paths = (path.dead_time + 6 * path.lag for path in self.paths)
        return max([4 * float(self.time_constants.sum()), *paths])

    def response(self, rows: Array, clock: Array, memory: Memory, *, by_tag: bool = False) -> Array:
        """Rows x 1, or rows x tags. It starts as if the first row had stood for ever."""
        steps = np.diff(clock, prepend=memory.get("clock", -np.inf))
        memory["clock"] = clock[-1:].copy()

        def weighed(weights: Array) -> Array:
            return rows * weights if by_tag else rows @ weights[:, None]

        # By Horner's scheme, so that each lag filters one sum and not every tag.
        total = weighed(self.weights[-1])
        for at, constant in reversed(list(enumerate(self.time_constants))):
            total = lagged(total, steps, constant, memory, f"lag {at}") + weighed(self.weights[at])
        for at, path in enumerate(self.paths):
            values = lagged(rows[:, [path.tag]], steps, path.lag, memory, f"path {at}")[:, 0]
            times, past = recent(memory, f"past {at}", clock, values, path.dead_time + 1)
            total[:, path.tag * by_tag] += (
                path.gain * past[rows_from(times, clock - path.dead_time)]
            )
        return total


def lagged(values: Array, steps: Array, constant: float, memory: Memory, key: str = "") -> Array:
    """Through a first-order lag. `steps` is the time since the row before, so a gap forgets."""
    if not constant:
        return values
    weights, never = -np.expm1(-steps / constant), np.zeros(len(steps), dtype=bool)
    filtered = ewma(values, weights, never, memory.get(key, 0.0))
    memory[key] = filtered[-1].copy()
    return filtered


def rows_from(clock: Array, moments: Array) -> Codes:
    """The first row at or after each moment."""
    return clock.searchsorted(moments - TIE)
