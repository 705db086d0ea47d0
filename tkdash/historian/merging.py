"""Blocks from several columns, sheets or files, as one table."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from tkdash.errors import InputError
from tkdash.historian.blocks import Block, Column
from tkdash.historian.bounds import check_cells
from tkdash.historian.moments import Moments
from tkdash.historian.report import Report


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
        moments, places = _union(parts, len(tags))
        columns = {}
        for tag in tags:
            pieces = [(place, part.columns[tag]) for place, part in zip(places, parts, strict=True)]
            columns[tag] = _overlay(len(moments), pieces, report)
        joined.append(Block(columns, moments, blocks[0].zone))
    return joined


def side_by_side(blocks: list[Block], way_out: str) -> Block:
    """Blocks of different tags, with a row for every time stamp of any."""
    if aligned(blocks):
        columns = {tag: column for block in blocks for tag, column in block.columns.items()}
        return replace(blocks[0], columns=columns)
    moments, places = _union(blocks, sum(len(block.columns) for block in blocks), way_out)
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
    return all(np.array_equal(times(block), times(blocks[0])) for block in blocks[1:])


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


def times(block: Block) -> Moments:
    assert block.moments is not None
    return block.moments


def _union(
    blocks: list[Block], tags: int, way_out: str = "Read fewer files."
) -> tuple[Moments, list[np.ndarray]]:
    """All the blocks' moments, each as often as any block has it, and each block's rows there."""
    unique = np.unique(np.concatenate([times(block) for block in blocks]))
    check_cells(len(unique), tags, way_out)
    counts, found = np.ones(len(unique), dtype=np.intp), []
    for moments in map(times, blocks):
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
        report.drop("Readings dropped because an earlier export has another value then", differing)
        values[place] = np.where(np.isnan(present), column, present)
    if is_text:
        return pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), states)
    return values
