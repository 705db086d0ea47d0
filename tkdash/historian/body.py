"""The rows below a sheet's header, and their time stamps."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from tkdash.errors import InputError
from tkdash.historian.bounds import MOST_COLUMNS
from tkdash.historian.choices import Choices
from tkdash.historian.header import Header, clean, find_header
from tkdash.historian.moments import HOUR, clock_of
from tkdash.historian.report import Report
from tkdash.historian.sheets import Cells, Sheet, filled, text_columns
from tkdash.historian.stamps import looks_like_stamp
from tkdash.historian.time_columns import TimeColumn, find_times

_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|average|mean|min(imum)?|max(imum)?|count)\W*$")
_CUT_SHORT = "Resize to show all values"
_FOOTER_ROWS = 10
_MOST_SUMS = 0.3
_FEWEST_STAMPS, _SAMPLE_COLUMNS, _FEWEST_TO_JUDGE = 4, 20, 20
_YEAR = 365 * 24 * HOUR


@dataclass(frozen=True)
class Body:
    header: Header
    columns: list[Cells]
    times: list[TimeColumn]
    others: list[int]
    """The positions of the columns that do not tell the time."""
    first_line: int
    is_read: np.ndarray
    """The rows that readings have been taken from so far."""

    def stamped_rows(self, time: TimeColumn, positions: list[int], report: Report) -> np.ndarray:
        """The rows that have a time stamp. Those with content and no stamp are reported."""
        stamped = np.array(time.stamps.notna())
        unread = np.flatnonzero(~stamped)
        beside = [time.cells, *(self.columns[position] for position in positions)]
        lost = (
            unread[np.any([filled(c.take(unread)) for c in beside], axis=0)]
            if unread.size
            else unread
        )
        if lost.size:
            where = f"line {self.first_line + lost[0]}, with “{time.cells[lost[0]].as_py()[:40]}”"
            if lost.size > max(stamped.sum(), 1):
                raise InputError(
                    f"Most time stamps cannot be read, first on {where}. Use 2026-03-01 14:00:00."
                )
            report.drop(f"Rows dropped for want of a time stamp (first on {where})", lost.size)
        strays = _strays(time.stamps)
        if strays.size:
            example = (
                f"line {self.first_line + strays[0]}, with “{time.cells[strays[0]].as_py()[:40]}”"
            )
            report.drop(
                f"Rows dropped as years away from all others (first on {example})", strays.size
            )
            stamped[strays] = False
        self.is_read[stamped] = True
        return stamped

    def unstamped_rows(self, positions: list[int], report: Report) -> np.ndarray:
        """The rows that hold anything, but for those that sum others up."""
        rows: np.ndarray = np.any([filled(self.columns[at]) for at in positions], axis=0)
        first = pc.utf8_trim_whitespace(self.columns[positions[0]])
        sums = np.asarray(pc.match_substring_regex(first, f"^(?:{_SUMMARY.pattern})"))
        if sums.mean() < _MOST_SUMS:
            report.drop("Totals or averages within the table", sums.sum())
            rows &= ~sums
        self.is_read[rows] = True
        return rows

    def account(self, report: Report) -> None:
        """Say what became of each line, once the rows have been read."""
        unread = np.flatnonzero(~self.is_read)
        dropped = int(np.any([filled(cells.take(unread)) for cells in self.columns], axis=0).sum())
        counts = {
            "read": int(self.is_read.sum()),
            "blank": len(unread) - dropped,
            "dropped": dropped,
        }
        report.lines_read = counts | report.lines_read


def read_body(sheet: Sheet, choices: Choices, report: Report) -> Body:
    for note in sheet.notes:
        report.assume(note)
    if _is_transposed(sheet):
        report.assume("Time runs across the table, so it was turned: its columns count as lines.")
        sheet = replace(sheet, columns=text_columns(column.to_pylist() for column in sheet.columns))
    header = find_header(sheet, choices.header_line)
    first_line = header.first_data_row + sheet.skipped + 1
    report.drop("Title lines above the table", 0 if sheet.skipped else header.titles)
    report.settled |= sheet.settled | {"header_line": str(header.names_line)}
    columns = _without_footer([column[header.first_data_row :] for column in sheet.columns], report)
    if not sheet.tab:
        _refuse_overhang(header, columns, first_line)

    times, used = find_times(header, columns, choices, report)
    if times:
        _refuse_second_table(header, columns, times[0], first_line)
    others = [at for at in range(len(columns)) if at not in used]
    report.lines_read |= {
        "above the table": 0 if sheet.skipped else header.first_data_row,
        "below it": sheet.height - header.first_data_row - len(columns[0]),
    }
    return Body(header, columns, times, others, first_line, np.zeros(len(columns[0]), dtype=bool))


def _is_transposed(sheet: Sheet) -> bool:
    if len(sheet.columns) < _FEWEST_STAMPS or sheet.height > MOST_COLUMNS:
        return False
    head = replace(sheet, columns=sheet.columns[:_SAMPLE_COLUMNS]).head(_FOOTER_ROWS)
    stamps = [{cell for cell in map(clean, row) if looks_like_stamp(cell)} for row in head]
    across = [len(found) >= max(0.7 * len(head[0]), _FEWEST_STAMPS - 1) for found in stamps]
    return sum(across) == 1 and sum(map(bool, stamps[across.index(True) :])) == 1


def _strays(stamps: pd.DatetimeIndex) -> np.ndarray:
    """The few rows whose stamps are years from the rest, as after a clock's reset."""
    known = np.flatnonzero(stamps.notna())
    if len(known) < _FEWEST_TO_JUDGE:
        return known[:0]
    clock, few = clock_of(stamps)[known], max(len(known) // 100, 2)
    low, high = np.partition(clock, [few, len(clock) - 1 - few])[[few, -1 - few]]
    return known.compress(np.abs(clock - clock.clip(low, high)) > max(2 * (high - low), _YEAR))


def _without_footer(columns: list[Cells], report: Report) -> list[Cells]:
    tail = zip(*(column[-_FOOTER_ROWS:].to_pylist() for column in columns), strict=True)
    rows = [[cell.strip() for cell in row if cell.strip()] for row in tail]
    if any(_CUT_SHORT in row for row in rows):
        report.assume(f"The export was cut short: it ends in “{_CUT_SHORT}”.")

    def is_footer(cells: list[str]) -> bool:
        is_remark = len(cells) == 1 and not any(map(str.isdigit, cells[0])) and len(columns) > 2
        return not cells or is_remark or bool(_SUMMARY.match(cells[0]))

    footer = list(takewhile(is_footer, reversed(rows)))
    report.drop("Totals or remarks below the table", sum(map(bool, footer)))
    return [column[: len(column) - len(footer)] for column in columns]


def _refuse_overhang(header: Header, columns: list[Cells], first_line: int) -> None:
    """Cells right of the last name mean that a row's values may stand under the wrong tags."""
    named = max((at for at, name in enumerate(header.names) if name), default=len(columns))
    for column in columns[named + 1 :]:
        if (extra := filled(column)).any():
            raise InputError(
                f"Line {first_line + extra.argmax()} has more cells than the "
                "header has names. Mend that line, or name the column."
            )


def _refuse_second_table(
    header: Header, columns: list[Cells], time: TimeColumn, first_line: int
) -> None:
    """A header may come again, as on each page of a print, if the same table carries on."""
    unread, stamps = np.flatnonzero(time.stamps.isna()), time.stamps
    if not (name := header.names[time.position]) or not unread.size:
        return
    cells = columns[time.position].take(unread).to_pylist()
    for row in (
        row for row, cell in zip(unread.tolist(), cells, strict=True) if clean(cell) == name
    ):
        again = [clean(column[row].as_py()) for column in columns]
        before, after = stamps[max(row - 100, 0) : row].dropna(), stamps[row : row + 100].dropna()
        restarts = (
            len(before) > 1 and len(after) and (after[0] < before[-1]) == (before[0] < before[-1])
        )
        if again != header.names or restarts:
            raise InputError(
                f"Line {first_line + row} starts a second table. "
                "Save each table as its own file or sheet, and read them together."
            )
