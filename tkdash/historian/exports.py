"""What exports hold, as each tag's own readings, and the table that several of them make."""

import hashlib
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from tkdash.errors import InputError
from tkdash.historian.blocks import Block
from tkdash.historian.choices import PROPOSED, Choices
from tkdash.historian.grid import on_one_clock
from tkdash.historian.merging import end_to_end, join_tags, require_one_clock, twins
from tkdash.historian.namesakes import spellings
from tkdash.historian.report import Data, Report
from tkdash.historian.suspects import point_out


@dataclass(frozen=True)
class Export:
    """One file, or several that were read together."""

    blocks: list[Block]
    report: Report

    @property
    def tags(self) -> list[str]:
        return list(dict.fromkeys(tag for block in self.blocks for tag in block.columns))

    @property
    def is_stamped(self) -> bool:
        return self.blocks[0].moments is not None

    @property
    def readings(self) -> int:
        return sum(int(pd.notna(c).sum()) for block in self.blocks for c in block.columns.values())

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for block in self.blocks:
            digest.update(b"" if block.moments is None else block.moments.tobytes())
            for tag, column in block.columns.items():
                is_text = isinstance(column, pd.Categorical)
                values = (
                    pd.util.hash_array(np.asarray(column))
                    if is_text
                    else np.nan_to_num(column, nan=np.inf)
                )
                digest.update(tag.encode() + values.tobytes())
        return digest.hexdigest()


class Overlap(NamedTuple):
    """What an export's readings are to those that a data set has."""

    new: int
    same: int
    conflicting: int
    new_tags: list[str]
    shared_tags: list[str]
    shares_time: bool


def table_of(exports: list[Export], choices: Choices) -> Data:
    """Where two have a reading of one tag at one time, the earlier in the list stands."""
    _require_alike(exports)
    exports = _in_one_spelling(exports)
    report, blocks = Report(), [block for export in exports for block in export.blocks]
    for export in exports:
        report.absorb(export.report)
    if exports[0].is_stamped:
        table = on_one_clock(join_tags(blocks, report), choices, report)
    elif choices.step in (None, PROPOSED):
        table = end_to_end(blocks)
    else:
        raise InputError("The export has no time stamps, so it cannot be put on a time step.")
    # The process tags come before those of a lab.
    fullest = sorted(exports, key=lambda export: -max(block.rows for block in export.blocks))
    frame = table.to_frame()[list(dict.fromkeys(tag for each in fullest for tag in each.tags))]
    point_out(frame, report)
    return Data(frame, report)


def in_standing_order(exports: list[Export]) -> list[Export]:
    """Whatever order they came in: the one that reaches furthest first, as it has any corrections.

    Tables without time stamps stay in the order given.
    """
    if not all(export.is_stamped for export in exports) or len(exports) < 2:
        return exports

    def rank(export: Export) -> tuple[int, int, str]:
        last = max(int(block.times[-1]) for block in export.blocks)
        return -last, -export.readings, export.fingerprint

    return sorted(exports, key=rank)


def overlap(new: Export, kept: list[Export]) -> Overlap:
    _require_alike([new, *kept])
    new, *kept = _in_one_spelling([new, *kept])
    known, counts = {tag for export in kept for tag in export.tags}, Counter[str]()
    tags = [tag for tag in new.tags if tag not in known], [tag for tag in new.tags if tag in known]
    if not new.is_stamped:
        again = new.readings * (new.fingerprint in {export.fingerprint for export in kept})
        return Overlap(new.readings - again, again, 0, *tags, shares_time=True)

    old = join_tags(
        [block for export in in_standing_order(kept) for block in export.blocks], Report()
    )
    require_one_clock([*old, *new.blocks])
    holders = {tag: block for block in old for tag in block.columns}
    for block in new.blocks:
        for holder in {
            id(holders[tag]): holders[tag] for tag in block.columns if tag in holders
        }.values():
            rows = twins(block.times, holder.times)
            is_exact = holder.times[rows] == block.times
            for tag in block.columns.keys() & holder.columns.keys():
                own, other = (
                    np.asarray(c)[rows >= 0]
                    for c in (block.columns[tag], holder.columns[tag][rows])
                )
                both = pd.notna(own) & pd.notna(other)
                is_numbers = own.dtype.kind == other.dtype.kind == "f"
                equal = (
                    np.isclose(own, other, rtol=1e-5, atol=0)
                    if is_numbers
                    else own.astype(object) == other.astype(object)
                )
                differs = both & ~equal & is_exact[rows >= 0]
                counts.update(conflicting=int(differs.sum()), same=int((both & ~differs).sum()))
    spans = [
        (min(b.times[0] for b in own), max(b.times[-1] for b in own)) for own in (old, new.blocks)
    ]
    shares_time = bool(max(first for first, _ in spans) <= min(last for _, last in spans))
    return Overlap(
        new.readings - counts.total(), counts["same"], counts["conflicting"], *tags, shares_time
    )


def _in_one_spelling(exports: list[Export]) -> list[Export]:
    if not (usual := spellings([block for export in exports for block in export.blocks])):
        return exports

    def respelled(block: Block) -> Block:
        return replace(block, columns={usual.get(tag, tag): c for tag, c in block.columns.items()})

    return [Export([*map(respelled, export.blocks)], export.report) for export in exports]


def _require_alike(exports: list[Export]) -> None:
    if len({export.is_stamped for export in exports}) > 1:
        raise InputError("Only one of the export and the data set has time stamps.")
