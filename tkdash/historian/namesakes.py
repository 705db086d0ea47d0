"""Tags of one name in several files or sheets, which may or may not be one tag."""

import unicodedata
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from tkdash.historian.blocks import Block
from tkdash.historian.report import Report


def tell_apart(sources: list[tuple[str, Block]], report: Report) -> list[Block]:
    """Namesakes that cover the same time with other readings get their source's name in front."""
    holders: dict[str, list[Block]] = {}
    for _, block in sorted(sources, key=lambda source: _start(source[1])):
        for tag in block.columns:
            holders.setdefault(tag, []).append(block)
    rivals = {
        tag
        for tag, blocks in holders.items()
        if any(_disagree(tag, *pair) for pair in pairwise(blocks))
    }
    if rivals:
        report.assume("Tags of one name that differ over the same time are named by their source.")

    blocks = []
    for source, block in sources:
        names = {tag: f"{source} {tag}" if tag in rivals else tag for tag in block.columns}
        report.units |= {names[tag]: report.units[tag] for tag in names if tag in report.units}
        blocks.append(replace(block, columns={names[t]: c for t, c in block.columns.items()}))
    return blocks


def spellings(blocks: list[Block]) -> dict[str, str]:
    """For names that differ only in their letter case, the one with most readings.

    Those stay apart that stand in one table, or that differ over the same time.
    """
    holders: dict[str, list[tuple[str, Block]]] = {}
    for block in blocks:
        for tag in block.columns:
            holders.setdefault(unicodedata.normalize("NFKC", tag).casefold(), []).append(
                (tag, block)
            )
    usual = {}
    for group in (each for each in holders.values() if len({tag for tag, _ in each}) > 1):
        name, fullest = max(group, key=lambda held: (held[1].rows, held[0]))
        for tag, block in group:
            if tag != name and name not in block.columns and tag not in fullest.columns:
                alike = replace(block, columns={name: block.columns[tag]})
                if block.moments is None or not _disagree(
                    name, *sorted([fullest, alike], key=_start)
                ):
                    usual[tag] = name
    return usual


def _start(block: Block) -> int:
    return int(block.times[0])


def _disagree(tag: str, first: Block, second: Block) -> bool:
    start, end = second.times[0], min(first.times[-1], second.times[-1])

    def overlap(block: Block) -> pd.Series:
        rows = slice(*np.searchsorted(block.times, [start, end + 1]))
        readings = pd.Series(block.columns[tag][rows], block.times[rows]).dropna()
        return readings[~readings.index.duplicated()]

    ours, theirs = overlap(first), overlap(second)
    fewest = min(len(ours), len(theirs))
    if (
        fewest > 1
        and ours.dtype.kind == theirs.dtype.kind == "f"
        and ours.index.intersection(theirs.index).empty
    ):
        # Under other stamps no reading agrees exactly. Two units' exports would cover one period.
        between = np.interp(theirs.index, ours.index, ours)
        is_near = np.median(np.abs(between - theirs)) < np.std(ours.to_numpy()) / 2
        return not is_near and fewest + 1 > 0.9 * min(first.rows, second.rows)
    ours, theirs = ours.align(theirs, join="inner")
    if ours.dtype.kind == theirs.dtype.kind == "f":
        agreeing = np.isclose(ours, theirs, rtol=1e-3, atol=0).sum()
    else:
        agreeing = np.sum(ours.to_numpy(object) == theirs.to_numpy(object))
    return bool(fewest > 1 and 2 * agreeing < fewest)
