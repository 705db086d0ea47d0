"""The papers' charts, and the nonlinear relations between tags, as EWMAs of their logarithms.

These statistics wander with the slow tags, and a short training period understates how far.
So they count once they stay at three times their limit.
"""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tkdash.analytics.arrays import TINY, Array, Mask, ewma
from tkdash.analytics.evidence import Signal, View
from tkdash.analytics.memory import Memory
from tkdash.analytics.methods.limits import calibrated_limits

MARGIN = 3.0
_CAP = 20


class Charts(Struct, frozen=True, tag=True):
    count: int
    """How many of the statistics are charts. One more is the residual of the relations."""
    smoothing: float
    usual: Array
    caps: Array
    """They let an alarm clear soon after a large fault."""
    limits: Array

    @property
    def signals(self) -> list[Signal]:
        return ([Signal.CHARTS] * self.count + [Signal.RELATIONS])[: len(self.limits)]

    def weigh(self, view: View, memory: Memory) -> Array:
        return self.averages(view.statistics, view.restart, memory) / self.limits

    def averages(self, statistics: Array, restart: Mask, memory: Memory) -> Array:
        logarithms = np.log(np.minimum(np.maximum(statistics, self.usual), self.caps) / self.usual)
        means = ewma(logarithms, self.smoothing, restart, memory.get("means", 0.0))
        memory["means"] = means[-1].copy()
        return np.exp(means)


class Formula(Struct, frozen=True, tag=True):
    """Each row by itself against the papers' limits."""

    limits: Array

    @property
    def signals(self) -> list[Signal]:
        return [Signal.CHARTS] * len(self.limits)

    def weigh(self, view: View, memory: Memory) -> Array:
        return view.statistics / self.limits


def fit_charts(
    held_out: Array, count: int, restart: Mask, typical: Mask, smoothing: float, confidence: float
) -> Charts:
    usual, high = np.quantile(held_out[typical], [0.5, 0.95], axis=0) + TINY
    charts = Charts(count, smoothing, usual, _CAP * high, np.empty(0))
    limits = calibrated_limits(charts.averages(held_out, restart, {})[typical], confidence)
    return replace(charts, limits=MARGIN * (limits + TINY))
