"""Tags that share their time stamps, in order of time."""

from dataclasses import dataclass, replace
from datetime import tzinfo

import numpy as np
import pandas as pd

from tkdash.errors import InputError
from tkdash.historian.moments import Moments, clock_of, second_passes, to_clock, to_moments
from tkdash.historian.report import Report

type Column = np.ndarray | pd.Categorical
"""Numbers, or the states of a text tag."""

_PAUSES = 0.2
"""The share of its readings that a blank cell follows, from which a tag has a clock of its own."""


@dataclass(frozen=True)
class Block:
    columns: dict[str, Column]
    moments: Moments | None = None
    zone: tzinfo | None = None

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def times(self) -> Moments:
        """For a block that is known to have time stamps."""
        assert self.moments is not None
        return self.moments

    def take(self, rows: np.ndarray | slice) -> Block:
        moments = None if self.moments is None else self.moments[rows]
        return Block(
            {tag: column[rows] for tag, column in self.columns.items()}, moments, self.zone
        )

    def to_frame(self) -> pd.DataFrame:
        index = None
        if self.moments is not None:
            index = pd.DatetimeIndex(to_clock(self.moments).view("datetime64[us]"), name="time")
            index = index.tz_localize("UTC").tz_convert(self.zone) if self.zone else index
        return pd.DataFrame(self.columns, index=index, copy=False)


def in_time_order(
    stamps: pd.DatetimeIndex, columns: dict[str, Column], timezone: str | None, report: Report
) -> Block:
    """Oldest first, without repeated rows, and with the repeated autumn hour left as it ran."""
    block, clock = Block(columns), clock_of(stamps)
    steps = np.diff(clock)
    if (steps < 0).sum() > 2 * (steps > 0).sum():
        report.assume("The rows run newest first, and were turned round.")
        block, stamps, clock = block.take(slice(None, None, -1)), stamps[::-1], clock[::-1]

    repeated = second_passes(clock) if stamps.tz is None else np.zeros(len(clock), dtype=bool)
    if repeated.any():
        report.assume("The clock was put back. Both passes of that hour are kept, in order.")
    if timezone:
        stamps = _in_timezone(stamps, timezone, repeated)
    moments = to_moments(clock_of(stamps), repeated & (stamps.tz is None))
    block = Block(block.columns, moments, stamps.tz)
    if (np.diff(moments) < 0).any():
        report.assume("The rows were sorted by time.")
        block = block.take(np.argsort(moments, kind="stable"))
    return _without_repeats(block, report)


def apart(block: Block) -> list[Block]:
    """Each tag that is written on change or at a slower rate, with only its own readings."""
    if block.moments is None:
        return [block]
    blocks, regular = list[Block](), None
    for tag, column in block.columns.items():
        blank = np.asarray(pd.isna(column))
        if isinstance(column, np.ndarray) and (is_bad := np.isinf(column)).any():
            column = np.where(is_bad, np.nan, column)
        if is_written_now_and_then(blank):
            blocks.append(replace(block, columns={tag: column}).take(~blank))
            regular = None  # so that the tags keep the file's order
        elif regular is None:
            blocks.append(regular := replace(block, columns={tag: column}))
        else:
            regular.columns[tag] = column
    return blocks


def is_written_now_and_then(blank: np.ndarray) -> bool:
    pauses = np.count_nonzero(blank[1:] & ~blank[:-1])
    return bool(
        pauses > _PAUSES * (len(blank) - np.count_nonzero(blank)) and blank.mean() > _PAUSES
    )


def columns_of(frame: pd.DataFrame) -> dict[str, Column]:
    return {
        str(tag): pd.Categorical(column) if column.dtype == "category" else column.to_numpy()
        for tag, column in frame.items()
    }


def from_frame(frame: pd.DataFrame) -> Block:
    if isinstance(frame.index, pd.DatetimeIndex):
        return in_time_order(frame.index, columns_of(frame), None, Report())
    return Block(columns_of(frame))


def _without_repeats(block: Block, report: Report) -> Block:
    assert block.moments is not None
    same = np.diff(block.moments) == 0
    shared = np.flatnonzero(np.append(same, False) | np.append(False, same))
    if not shared.size:
        return block
    rows = pd.DataFrame(
        dict(enumerate([block.moments[shared], *block.take(shared).columns.values()]))
    )
    repeats = shared[rows.duplicated().to_numpy()]
    report.drop("Rows dropped as exact repeats", repeats.size)
    if same.sum() > repeats.size:
        report.assume("Some rows share a time stamp and differ. All of them are kept.")
    return block.take(np.delete(np.arange(block.rows), repeats))


def _in_timezone(stamps: pd.DatetimeIndex, timezone: str, repeated: np.ndarray) -> pd.DatetimeIndex:
    try:
        if stamps.tz is not None:
            return stamps.tz_convert(timezone)
        return stamps.tz_localize(timezone, ambiguous=~repeated)
    except (KeyError, ValueError, OSError) as error:
        raise InputError(
            f"The times do not fit the time zone {timezone!r} ({error}). "
            "Give the plant's zone, such as 'Europe/Berlin'."
        ) from error
