"""Adding a new export to a table that is already kept."""

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tkdash.errors import InputError
from tkdash.historian.blocks import Block, from_frame
from tkdash.historian.choices import Choices
from tkdash.historian.grid import on_grid, sampled_at
from tkdash.historian.merging import end_to_end, join_tags, require_one_clock, side_by_side, times
from tkdash.historian.reader import PROPOSED, read_blocks, to_data
from tkdash.historian.report import Data, Report
from tkdash.historian.sheets import Sheet
from tkdash.progress import Progress


def append(kept: Data, sheets: list[Sheet], choices: Choices, progress: Progress) -> Data:
    """New times extend the table, and new tags join its rows. A kept reading is never replaced."""
    report, old = Report(), from_frame(kept.frame)
    report.absorb(replace(kept.report, settled={}))
    new = read_blocks(sheets, choices, report, progress)
    report.settled |= kept.report.settled
    if (old.moments is None) != (new[0].moments is None):
        raise InputError("Only one of the export and the data set has time stamps.")
    order = [*old.columns, *(tag for block in new for tag in block.columns)]
    if old.moments is None:
        return to_data(end_to_end([old, *new]), order, report)

    require_one_clock([old, *new])
    new = join_tags(new, report)
    step = kept.report.settled.get("step", choices.step)
    if step not in (None, PROPOSED):
        gap = choices.longest_gap or kept.report.settled.get("longest_gap")
        new = [on_grid(new, str(step), gap, report)]
    else:
        new = [_beside(old, block, choices.longest_gap, report) for block in new]
    joined = join_tags([old, *new], report)
    return to_data(side_by_side(joined, "Keep it as a data set of its own."), order, report)


def _beside(old: Block, new: Block, gap: str | None, report: Report) -> Block:
    """Tags that the table lacks, or has only now and then, are read at the table's own times."""
    counts = [pd.notna(old.columns[tag]).sum() for tag in new.columns if tag in old.columns]
    if 2 * max(counts, default=0) > old.rows:
        return new
    outside = (times(new) < times(old)[0]) | (times(new) > times(old)[-1])
    return sampled_at(new, np.union1d(times(old), times(new)[outside]), gap, report)
