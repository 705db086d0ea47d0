"""How often each tag is written, and so what a table may do with its readings."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from tkdash.historian.blocks import Block, Column
from tkdash.historian.moments import Moments, to_clock

SECOND = 1_000_000
_ROUND_STEPS = SECOND * np.array([
    0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800,
    3600, 7200, 14_400, 28_800, 43_200, 86_400, 604_800,
])  # fmt: skip
_BRIDGED_STEPS = 10
_JITTER, _ON_TIME = 0.25, 0.7
_SLOWEST, _SLOWEST_STEPS = 1800 * SECOND, 30
_LAB_NAME = re.compile(r"(?i)(?<![a-z])(lab|labor|lims|assay)(?![a-z])")
_SET_POINT_NAME = re.compile(r"(?i)(?<![a-z])(sp|set ?point|sollwert|target|mode)(?![a-z])")
_MOST_SETTINGS = 10

Kind = Literal["process", "slow", "on change", "lab"]


def interval(moments: Moments, quantile: float = 0.5) -> float:
    intervals = _intervals(moments)
    return float(np.quantile(intervals, quantile)) if intervals.size else np.inf


def is_regular(moments: Moments) -> bool:
    intervals = _intervals(moments)
    return bool(
        intervals.size and np.mean(abs(intervals / np.median(intervals) - 1) < _JITTER) > _ON_TIME
    )


def usual_step(blocks: list[Block]) -> float:
    """That of the tags that hold most readings: their own if they keep to one, else a round one."""
    intervals = np.array([interval(block.times) for block in blocks])
    regular = np.array([is_regular(block.times) for block in blocks])
    tags, is_rare = np.array([len(block.columns) for block in blocks]), intervals > _SLOWEST
    # A lab's years of results must not outweigh a short process export.
    is_lab = is_rare & (~regular | (tags[is_rare].sum() <= tags[~is_rare].sum()))
    weights = np.where(is_lab, 0.02, 1) * tags * [block.rows for block in blocks]
    order = np.argsort(intervals)
    usual = order[np.searchsorted(weights[order].cumsum(), weights.sum() / 2)]
    own = min(intervals[usual], _ROUND_STEPS[-1])
    nearest = _ROUND_STEPS[np.abs(np.log(_ROUND_STEPS / own)).argmin()]
    if regular[usual] and abs(own / nearest - 1) > 0.05:
        return float(round(own, -6 if own > 10 * SECOND else -3) or own)
    return float(nearest)


def longest_gap(blocks: list[Block], step: float) -> float:
    """Ten steps, or what bridges nearly all pauses of the frequent tags."""
    frequent = [each.times for each in blocks if interval(each.times) <= 2 * _BRIDGED_STEPS * step]
    pause = max((interval(times, 0.99) for times in frequent), default=0)
    if pause <= _BRIDGED_STEPS * step:
        return _BRIDGED_STEPS * step
    rounded = _ROUND_STEPS[min(int(np.searchsorted(_ROUND_STEPS, pause)), len(_ROUND_STEPS) - 1)]
    return float(min(rounded, 20 * _BRIDGED_STEPS * step))


def kind_of(tag: str, column: Column, moments: Moments, step: float, gap: float | None) -> Kind:
    """For a tag with fewer readings than there are steps. `gap` is one that the user has given."""
    if isinstance(column, pd.Categorical):
        return "on change"
    known = ~np.isnan(column)
    values, usual = column[known], interval(moments[known])
    if _LAB_NAME.search(tag) or (gap is not None and usual > max(gap, step)):
        return "lab"
    # What is written on change never repeats itself, and comes at any time or has few settings.
    intervals = _intervals(moments[known])
    has_few = len(np.unique(values)) <= min(_MOST_SETTINGS, len(values) / 2)
    is_erratic = (
        intervals.size > 3
        and intervals.std() > 0.8 * intervals.mean()
        and not is_regular(moments[known])
    )
    if _SET_POINT_NAME.search(tag) or (np.diff(values).all() and (has_few or is_erratic)):
        return "on change"
    return "slow" if gap is not None or usual <= min(_SLOWEST, _SLOWEST_STEPS * step) else "lab"


def _intervals(moments: Moments) -> Moments:
    intervals = np.diff(to_clock(moments))
    return intervals[intervals > 0]
