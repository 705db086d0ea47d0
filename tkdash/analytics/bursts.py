"""Grouping marked rows into events, by a rule of persistence and release."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import Array, stretches


class Burst(NamedTuple):
    start: int
    stop: int
    weight: float


class Rule(NamedTuple):
    persistence: float
    """The weight that the rows of a burst must add up to, for it to be an event."""
    release: int
    """After this many rows without weight, an event is over."""
    pause: int
    """The same for a lighter burst. It is short, or chance alarms would blur an event's start."""

    def is_event(self, burst: Burst) -> bool:
        return burst.weight >= self.persistence

    def is_over(self, burst: Burst, row: int) -> bool:
        return row - burst.stop >= (self.release if self.is_event(burst) else self.pause)


ALARMS = Rule(persistence=15, release=30, pause=4)
LOST_READINGS = Rule(persistence=30, release=30, pause=1)

_HEAVIEST_ROW = 5


def alarm_weights(health: Array) -> Array:
    """A strong alarm becomes an event sooner than a weak one, and one row never does."""
    return np.where(health > 1, np.minimum(health, _HEAVIEST_ROW), 0)


def bursts(
    weights: Array, rule: Rule, first_row: int = 0, last: Burst | None = None
) -> list[Burst]:
    """All bursts, however light. A stream passes on its `last`, which then leads the list."""
    found, runs = [last] if last else [], stretches(weights > 0)
    totals = np.add.reduceat(weights, runs[:, 0])
    for (start, stop), weight in zip((runs + first_row).tolist(), totals.tolist(), strict=True):
        if found and not rule.is_over(found[-1], start):
            found[-1] = Burst(found[-1].start, stop, found[-1].weight + weight)
        else:
            found.append(Burst(start, stop, weight))
    return found
