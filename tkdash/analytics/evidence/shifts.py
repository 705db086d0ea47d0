"""Steps and trends in each tag, given the others, against its own recent past.

VAR residuals forget a lasting step within a few rows, and never see a ramp. Here each tag's
residual, its reading less what the other tags imply, is compared with what it was a while ago, and
long ago. The limit is the largest such move that the tag has lately made.
"""

from functools import reduce

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from scipy.ndimage import maximum_filter1d

from tkdash.analytics.arrays import Array
from tkdash.analytics.evidence import Signal, View
from tkdash.analytics.memory import Memory, Periods, with_past
from tkdash.analytics.normal import Normal

_BLOCK_ROWS = 5
# In blocks. A move has to last for a span.
_SPAN, _LAGS, _TREND_LAG = 4, (6, 12, 18), 32
_PAST = _TREND_LAG + _LAGS[-1] + _SPAN - 1
_EPOCH, _EPOCHS = 10, 16
_MARGIN, _DRIFT_MARGIN = 1.25, 2
# In standard deviations: the lowest limit, and how near its trained level a tag counts as back.
_LOWEST_LIMIT, _BACK = 2.25, 1.0
# A trend counts only while it still gets worse: for at most this many times the latest move.
_STILL_MOVING = 4
_RELEASE = 0.85
# Fewer training rows than these understate how far the tags move.
_SHORT_TRAINING = 500


class Shifts(Struct, frozen=True, tag=True):
    lately: Array
    """Epochs x tags: the largest moves at the end of training."""
    usual: Array
    """The lowest and the highest residual that each tag usually had."""
    drift: Array
    """How fast each tag may go on drifting, by the block."""
    lowest: float
    holding: int
    """For how many rows a step is held against the level that it left."""

    signals = (Signal.STEP, Signal.TREND)

    def weigh(self, view: View, memory: Memory) -> Array:
        blocks, ratios = Periods(memory, _BLOCK_ROWS, view.counted), np.empty((0, 2))
        means = blocks.means("rows", view.rows)
        if blocks.count:
            ratios = self.weigh_blocks(view.normal.to_residuals.T @ means.T, view.normal, memory)
        return blocks.per_row("ratios", ratios, np.zeros(2))

    def weigh_blocks(self, residuals: Array, normal: Normal, memory: Memory) -> Array:
        """Tags x blocks in, and blocks x signals out."""
        count, drift = residuals.shape[1], self.drift[:, None]
        start = np.where(normal.drifting, residuals[:, 0], residuals[:, 0].clip(*self.usual))
        whole = with_past(memory, "residuals", residuals.T, start[:, None].repeat(_PAST, 1).T).T
        span = [whole[:, _PAST - lag : _PAST - lag + count] for lag in range(_SPAN)]
        lowest, highest = reduce(np.minimum, span), reduce(np.maximum, span)
        means = _moving_means(whole)
        bases, mean = _bases(means), means[:, -count:]
        base, early = bases[:, -count:], bases[:, :count]
        limits = _MARGIN * self._largest(np.abs(residuals - base), memory)
        np.maximum(limits, self.lowest + _LAGS[1] * drift, out=limits)
        # A move back to where the tag was in training ends a change, and is no new one.
        weights = (np.abs(mean) > _BACK) / limits

        # How far all blocks of the span lie from an earlier level, on the same side of it.
        step = np.abs(_between(base, lowest, highest) - base) * weights
        lately = mean - base
        trend = (_between(early, lowest, highest) - early) * np.sign(lately) - _TREND_LAG * drift
        trend = np.minimum(trend, _STILL_MOVING * np.abs(lately)) * weights

        held = step.max(axis=0)
        if held.max() > 1 or "held" in memory:
            held = np.maximum(held, self._held(step, mean, base, normal, memory))
        return np.array([held, trend.max(axis=0)]).T

    def _largest(self, moves: Array, memory: Memory) -> Array:
        """For each block, of the epochs that had ended before the span that it closes."""
        begun = memory.get("moves", np.zeros((len(moves), _SPAN + 1)))
        whole = np.concatenate([begun, moves], axis=1)
        count = (whole.shape[1] - _SPAN - 1) // _EPOCH
        memory["moves"] = whole[:, count * _EPOCH :].copy()
        ended = reduce(np.maximum, (whole[:, at : count * _EPOCH : _EPOCH] for at in range(_EPOCH)))
        epochs = with_past(memory, "epochs", ended.T, self.lately)
        largest = maximum_filter1d(epochs, _EPOCHS, axis=0, origin=-(_EPOCHS // 2))[: count + 1]
        return largest.T.repeat(_EPOCH, axis=1)[:, begun.shape[1] - _SPAN - 1 :][
            :, : moves.shape[1]
        ]

    def _held(self, step: Array, mean: Array, left: Array, normal: Normal, memory: Memory) -> Array:
        """The past soon catches up with a step, so the level that it `left` is held for a shift."""
        # A step in one tag shows in the residuals of those that it explains, but less plainly.
        plainness = (step > 1) * np.abs(mean - left) / normal.spread[:, None]
        fires = (step > 1) & (plainness == plainness.max(axis=0))
        held, holds = np.zeros(step.shape[1]), memory.pop("held", np.zeros((len(step), 3)))
        for tag in np.flatnonzero(fires.any(axis=1) | (holds[:, 2] > 0)).tolist():
            (level, release, blocks), at, firing = holds[tag], 0, np.flatnonzero(fires[tag])
            while True:
                if blocks > 0:
                    ratios = (mean[tag, at : at + int(blocks)] - level) / release
                    length = int(np.append(ratios > 1, False).argmin())
                    held[at : at + length] = np.maximum(held[at : at + length], ratios[:length])
                    blocks, at = (blocks - length) * (length == len(ratios)), at + length
                if blocks > 0 or not (firing := firing[firing >= at]).size:
                    break
                at = int(firing[0])
                level, ratio = left[tag, at], step[tag, at]
                release = _RELEASE * (mean[tag, at] - level) / ratio
                blocks = self.holding // _BLOCK_ROWS - _SPAN
            holds[tag] = level, release, blocks
        if holds[:, 2].any():
            memory["held"] = holds
        return held


def fit_shifts(rows: Array, normal: Normal, holding: int) -> Shifts:
    """Watch the end of training, as a stream would have."""
    halves = [half.mean(axis=0) for half in np.array_split(rows, 2)]
    drift = _DRIFT_MARGIN * np.abs(halves[1] - halves[0]) / (len(rows) / 2 / _BLOCK_ROWS)
    lowest = _LOWEST_LIMIT * max(_SHORT_TRAINING / len(rows), 1)
    rows = rows[-(_PAST + _EPOCH * _EPOCHS) * _BLOCK_ROWS :]
    blocks = Periods({}, _BLOCK_ROWS, np.ones(len(rows), dtype=bool)).means("rows", rows)
    residuals, memory = blocks @ normal.to_residuals, Memory()
    usual = np.quantile(residuals, [0.1, 0.9], axis=0)
    shifts = Shifts(np.zeros((_EPOCHS, rows.shape[1])), usual, drift, lowest, holding)
    shifts.weigh_blocks(residuals.T, normal, memory)
    return replace(shifts, lately=memory["epochs"])


def _moving_means(blocks: Array) -> Array:
    count = blocks.shape[1] - _SPAN + 1
    return reduce(np.add, (blocks[:, at : at + count] for at in range(_SPAN))) / _SPAN


def _bases(means: Array) -> Array:
    """The median of the means at three lags, so that a passing upset does not become the base."""
    one, two, three = (means[:, _LAGS[-1] - lag : -lag] for lag in _LAGS)
    return _between(one, np.minimum(two, three), np.maximum(two, three))


def _between(values: Array, low: Array, high: Array) -> Array:
    return np.minimum(np.maximum(values, low), high)
