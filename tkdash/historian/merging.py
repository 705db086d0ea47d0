"""Blocks from several columns, sheets or files, as one table."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Codes
from tkdash.errors import InputError
from tkdash.historian.blocks import Block, Column
from tkdash.historian.bounds import check_cells
from tkdash.historian.moments import HOUR, Moments, in_second_pass, to_clock, union
from tkdash.historian.rates import interval, is_regular
from tkdash.historian.report import Report

_OF_A_STEP = 0.49


def join_tags(blocks: list[Block], report: Report) -> list[Block]:
    """Put each tag in one block. Where two give it at one time, the earlier one's value stays."""
    require_one_clock(blocks)
    holders: dict[str, list[int]] = {}
    for number, block in enumerate(blocks):
        for tag in block.columns:
            holders.setdefault(tag, []).append(number)
    groups: dict[tuple[int, ...], list[str]] = {}
    for tag, numbers in holders.items():
        groups.setdefault(tuple(numbers), []).append(tag)

    joined = []
    for group, tags in groups.items():
        parts = [blocks[number] for number in group]
        if len(parts) == 1:
            joined.append(replace(parts[0], columns={tag: parts[0].columns[tag] for tag in tags}))
            continue
        parts = _without_twins(parts, len(tags), report)
        moments, places = _all_rows(parts, len(tags))
        columns = {}
        for tag in tags:
            pieces = [(place, part.columns[tag]) for place, part in zip(places, parts, strict=True)]
            columns[tag] = _overlay(len(moments), pieces, report)
        joined.append(Block(columns, moments, blocks[0].zone))
    return joined


def twins(moments: Moments, others: Moments) -> Codes:
    """For each moment, the row among `others` that is the same reading, or -1.

    Two exports at a fixed step that began seconds apart hold the same readings under other stamps.
    """
    after = np.minimum(others.searchsorted(moments), len(others) - 1)
    rows = np.array([np.maximum(after - 1, 0), after])
    apart = np.abs(to_clock(others[rows]) - to_clock(moments)) + HOUR * (
        in_second_pass(others[rows]) != in_second_pass(moments)
    )
    leeway = 0.0
    if is_regular(moments) and is_regular(others):
        leeway = _OF_A_STEP * min(interval(moments), interval(others))
    nearest = np.where(apart[1] <= apart[0], rows[1], rows[0])
    return np.asarray(np.where(apart.min(axis=0) <= leeway, nearest, -1), dtype=np.intp)


def _without_twins(parts: list[Block], tags: int, report: Report) -> list[Block]:
    """A reading at the very same time stays, as it may fill a gap in the other."""
    kept: list[Block] = []
    for part in parts:
        for other in kept:
            if (
                part.rows
                and other.times[0] - HOUR <= part.times[-1]
                and part.times[0] <= other.times[-1] + HOUR
            ):
                rows = twins(part.times, other.times)
                again = (rows >= 0) & (other.times[rows] != part.times)
                report.drop(
                    "Readings that another export has under stamps seconds apart",
                    tags * int(again.sum()),
                )
                part = part.take(~again) if again.any() else part
        kept += [part] * bool(part.rows)
    return kept


def side_by_side(blocks: list[Block], way_out: str) -> Block:
    """Blocks of different tags, with a row for every time stamp of any."""
    if aligned(blocks):
        columns = {tag: column for block in blocks for tag, column in block.columns.items()}
        return replace(blocks[0], columns=columns)
    moments, places = _all_rows(blocks, sum(len(block.columns) for block in blocks), way_out)
    columns = {
        tag: _overlay(len(moments), [(place, column)], Report())
        for place, block in zip(places, blocks, strict=True)
        for tag, column in block.columns.items()
    }
    return Block(columns, moments, blocks[0].zone)


def require_one_clock(blocks: list[Block]) -> None:
    if len({block.zone is None for block in blocks}) > 1:
        raise InputError("Some times have a UTC offset and some have none. Give the time zone.")


def aligned(blocks: list[Block]) -> bool:
    return all(np.array_equal(block.times, blocks[0].times) for block in blocks[1:])


def end_to_end(blocks: list[Block]) -> Block:
    """Tables without time stamps, one after the other."""
    if any(block.columns.keys() != blocks[0].columns.keys() for block in blocks):
        raise InputError(
            "Tables without time stamps can be joined only end to end, and these have different "
            "columns. Read them one at a time."
        )
    ends = np.cumsum([block.rows for block in blocks])
    places = np.split(np.arange(ends[-1]), ends[:-1])

    def column(tag: str) -> Column:
        pieces = [(place, block.columns[tag]) for place, block in zip(places, blocks, strict=True)]
        return _overlay(ends[-1], pieces, Report())

    return Block({tag: column(tag) for tag in blocks[0].columns}) if blocks[1:] else blocks[0]


def _all_rows(
    blocks: list[Block], tags: int, way_out: str = "Read fewer files."
) -> tuple[Moments, list[np.ndarray]]:
    """All the blocks' moments, each as often as any block has it, and each block's rows there."""
    unique = union([block.times for block in blocks])
    check_cells(len(unique), tags, way_out)
    counts, found = np.ones(len(unique), dtype=np.intp), []
    for moments in (block.times for block in blocks):
        at = np.searchsorted(unique, moments)
        repeat = np.arange(len(moments)) - np.searchsorted(moments, moments)
        np.maximum.at(counts, at[repeat > 0], repeat[repeat > 0] + 1)
        found.append((at, repeat))
    starts = counts.cumsum() - counts
    return np.repeat(unique, counts), [starts[at] + repeat for at, repeat in found]


def _overlay(rows: int, pieces: list[tuple[np.ndarray, Column]], report: Report) -> Column:
    """One column from pieces at their rows."""
    texts = [column for _, column in pieces if isinstance(column, pd.Categorical)]
    is_text = all(isinstance(c, pd.Categorical) or np.isnan(c).all() for _, c in pieces) and texts
    states = pd.Index(list(dict.fromkeys(state for text in texts for state in text.categories)))
    values = np.full(rows, np.nan)
    for place, column in pieces:
        if isinstance(column, pd.Categorical):
            if not is_text:
                report.count_text(Counter(column.dropna().astype(str).tolist()))
                continue
            column = np.append(states.get_indexer(column.categories), np.nan)[column.codes]
        present = values[place]
        both = ~np.isnan(present) & ~np.isnan(column)
        differing = np.sum(~np.isclose(present[both], column[both], rtol=1e-5, atol=0))
        report.drop("Readings dropped because another export has another value then", differing)
        values[place] = np.where(np.isnan(present), column, present)
    if is_text:
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), states)
    return values
