"""Irregular readings on one time grid."""

import numpy as np
import pandas as pd

from tkdash.errors import InputError
from tkdash.historian.blocks import Block, Column
from tkdash.historian.bounds import check_cells
from tkdash.historian.merging import times
from tkdash.historian.moments import HOUR, Moments, in_second_pass, to_clock, to_moments
from tkdash.historian.report import Report
from tkdash.times import duration, duration_text

_SECOND = 1_000_000
_ROUND_STEPS = _SECOND * np.array([
    0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800,
    3600, 7200, 14_400, 28_800, 43_200, 86_400, 604_800,
])  # fmt: skip
_BRIDGED_STEPS = 10


def proposed_step(blocks: list[Block]) -> str:
    """The round step nearest to the usual interval of the tags that hold most readings."""
    intervals = np.array([_interval(block, 0.5) for block in blocks])
    weights = np.array([block.rows * len(block.columns) for block in blocks])[np.argsort(intervals)]
    usual = np.sort(intervals)[np.searchsorted(weights.cumsum(), weights.sum() / 2)]
    nearest = _ROUND_STEPS[np.abs(np.log(_ROUND_STEPS / min(usual, _ROUND_STEPS[-1]))).argmin()]
    return duration_text(nearest / _SECOND)


def on_grid(blocks: list[Block], step_text: str, gap_text: str | None, report: Report) -> Block:
    """Each tag's latest reading at each step. No value is taken from the future."""
    step = round(duration(step_text, "The time step") * _SECOND)
    if step <= 0:
        raise InputError("The time step must be above 0, such as 1min.")
    gap = _gap(gap_text, blocks, step)
    grid = _grid(blocks, step)
    step_text, gap_text = duration_text(step / _SECOND), duration_text(gap / _SECOND)
    report.settled |= {"step": step_text, "longest_gap": gap_text}
    report.assume(f"The tags are on a grid of {step_text}. Readings are held for up to {gap_text}.")
    columns = {
        tag: _sampled(column, times(block), grid, step, gap, report)
        for block in blocks
        for tag, column in block.columns.items()
    }
    return Block(columns, grid, blocks[0].zone)


def sampled_at(block: Block, grid: Moments, gap_text: str | None, report: Report) -> Block:
    """As `on_grid`, at another table's times."""
    step = min(_quantile_interval(grid, 0.5), _ROUND_STEPS[-1])
    gap = _gap(gap_text, [block], step)
    columns = {
        tag: _sampled(column, times(block), grid, step, gap, report)
        for tag, column in block.columns.items()
    }
    return Block(columns, grid, block.zone)


def _sampled(
    column: Column, moments: Moments, grid: Moments, step: float, gap: float, report: Report
) -> Column:
    known = np.asarray(pd.notna(column))
    if isinstance(column, pd.Categorical):
        return column[known].take(
            np.searchsorted(moments[known], grid, "right") - 1, allow_fill=True
        )
    if not known.any():
        return np.full(len(grid), np.nan)
    if _quantile_interval(moments[known], 0.5) > max(gap, step):
        report.assume("Rare readings, such as lab results, are not held: each stands once.")
        column, moments, gap, known = column[known], moments[known], 0, known[known]
    latest = np.searchsorted(moments, grid, "right") - 1
    age = to_clock(grid) - to_clock(moments[latest])
    age += HOUR * (in_second_pass(grid) & ~in_second_pass(moments[latest]))
    is_new = (np.diff(latest, prepend=-1) > 0) & (age <= 2 * step)
    valid, unused = (latest >= 0) & (is_new | (age <= gap)), known.copy()
    unused[latest[valid]] = False
    report.drop("Readings between two steps of the grid, not used", int(unused.sum()))
    return np.where(valid, column[latest], np.nan)


def _grid(blocks: list[Block], step: int) -> Moments:
    ends = to_clock(np.array([times(block)[end] for block in blocks for end in (0, -1)]))
    first, last = -(-int(ends.min()) // step), -(-int(ends.max()) // step)
    check_cells(last - first + 1, sum(len(b.columns) for b in blocks), "Choose a longer step.")
    clock = np.arange(first, last + 1) * step
    twice = [to_clock(times(block)[in_second_pass(times(block))]) // HOUR for block in blocks]
    again = clock[np.isin(clock // HOUR, np.concatenate(twice))]
    return np.sort(np.append(to_moments(clock), to_moments(again, True)))


def _gap(given: str | None, blocks: list[Block], step: float) -> float:
    """Unless given: ten steps, or what bridges nearly all pauses of the frequent tags."""
    if given:
        return duration(given, "The longest gap") * _SECOND
    frequent = [block for block in blocks if _interval(block, 0.5) <= 2 * _BRIDGED_STEPS * step]
    pause = max((_interval(block, 0.99) for block in frequent), default=0)
    if pause <= _BRIDGED_STEPS * step:
        return _BRIDGED_STEPS * step
    rounded = _ROUND_STEPS[min(int(np.searchsorted(_ROUND_STEPS, pause)), len(_ROUND_STEPS) - 1)]
    return float(min(rounded, 20 * _BRIDGED_STEPS * step))


def _interval(block: Block, quantile: float) -> float:
    return _quantile_interval(times(block), quantile)


def _quantile_interval(moments: Moments, quantile: float) -> float:
    intervals = np.diff(to_clock(moments))
    intervals = intervals[intervals > 0]
    return float(np.quantile(intervals, quantile)) if intervals.size else np.inf
