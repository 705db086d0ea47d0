"""The rows below a sheet's header, and their time stamps."""

import re
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from tkdash.errors import InputError
from tkdash.historian.choices import Choices
from tkdash.historian.header import Header, clean, find_header
from tkdash.historian.report import Report
from tkdash.historian.sheets import Cells, Sheet, filled
from tkdash.historian.time_columns import TimeColumn, find_times

_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|average|mean|min(imum)?|max(imum)?|count)\W*$")
_CUT_SHORT = "Resize to show all values"
_FOOTER_ROWS = 10


@dataclass(frozen=True)
class Body:
    header: Header
    columns: list[Cells]
    times: list[TimeColumn]
    others: list[int]
    """The positions of the columns that do not tell the time."""
    first_line: int

    def stamped_rows(self, time: TimeColumn, positions: list[int], report: Report) -> np.ndarray:
        """The rows that have a time stamp. Those with content and no stamp are reported."""
        stamped = np.asarray(time.stamps.notna())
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
        return stamped


def read_body(sheet: Sheet, choices: Choices, report: Report) -> Body:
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
    return Body(header, columns, times, others, first_line)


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
