"""The rows below a sheet's header, and their time stamps."""

import re
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tkdash.errors import InputError
from tkdash.historian.choices import Choices
from tkdash.historian.header import Header, Kind, find_header
from tkdash.historian.numbers import decimal_marks, parse_numbers
from tkdash.historian.report import Report
from tkdash.historian.sheets import Cells, Sheet, filled
from tkdash.historian.stamps import parse_stamps, serial_stamps

_TIME_NAME = re.compile(r"(?i)time|date|stamp|epoch|zeit|datum|fecha|^(t|ts)$")
_SUMMARY = re.compile(r"(?i)((grand )?totals?|sum|average|mean|min(imum)?|max(imum)?|count)\W*$")
_CUT_SHORT = "Resize to show all values"
_FOOTER_ROWS = 10


@dataclass(frozen=True)
class TimeColumn:
    position: int
    cells: Cells
    stamps: pd.DatetimeIndex


@dataclass(frozen=True)
class Body:
    header: Header
    columns: list[Cells]
    times: list[TimeColumn]
    others: list[int]
    """The positions of the columns that do not tell the time."""

    @property
    def first_line(self) -> int:
        return self.header.first_data_row + 1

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
    report.drop("Title lines above the table", header.titles)
    report.settled |= sheet.settled | {"header_line": str(header.names_line)}
    columns = _without_footer([column[header.first_data_row :] for column in sheet.columns], report)
    if not sheet.tab:
        _refuse_overhang(header, columns)

    serials = _serial_times(header, columns)
    texts, clocks = _stamp_texts(header, columns)
    if texts:
        # All at once, so that any column can settle the order of day and month.
        joined = pa.chunked_array([chunk for cells in texts.values() for chunk in cells.chunks])
        witness = next((stamps for stamps, _ in serials.values()), None)
        stamps, rows = parse_stamps(joined, choices.date_order, witness, report), len(columns[0])
        times = [
            TimeColumn(position, cells, stamps[number * rows : (number + 1) * rows])
            for number, (position, cells) in enumerate(texts.items())
        ]
    else:
        times = [TimeColumn(at, columns[at], stamps) for at, (stamps, _) in serials.items()]
        for _, kind in serials.values():
            report.assume(f"The times are {kind}.")
    used = {*texts, *clocks, *serials}
    return Body(header, columns, times, [at for at in range(len(columns)) if at not in used])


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


def _refuse_overhang(header: Header, columns: list[Cells]) -> None:
    """Cells right of the last name mean that a row's values may stand under the wrong tags."""
    named = max((at for at, name in enumerate(header.names) if name), default=len(columns))
    for column in columns[named + 1 :]:
        if (extra := filled(column)).any():
            raise InputError(
                f"Line {header.first_data_row + extra.argmax() + 1} has more cells than the "
                "header has names. Mend that line, or name the column."
            )


def _stamp_texts(header: Header, columns: list[Cells]) -> tuple[dict[int, Cells], list[int]]:
    """Each column of dates, joined with a neighbouring column of clock times, and those."""
    texts, clocks = {}, []
    for position in (at for at, kind in enumerate(header.kinds) if kind is Kind.STAMP):
        cells = columns[position]
        beside = (at for at in (position + 1, position - 1) if 0 <= at < len(columns))
        clock = next((at for at in beside if header.kinds[at] is Kind.CLOCK), None)
        if clock is not None:
            days = pc.replace_substring_regex(cells, r"[ T]0?0:00(:00(\.0+)?)?$", "")
            if not pc.any(pc.match_substring(days, ":")).as_py():
                cells = pc.binary_join_element_wise(days, columns[clock], " ")
                clocks.append(clock)
        texts[position] = cells
    return texts, clocks


def _serial_times(header: Header, columns: list[Cells]) -> dict[int, tuple[pd.DatetimeIndex, str]]:
    """The columns of Excel days or epochs, with what they are."""
    found = {}
    has_dates = Kind.STAMP in header.kinds
    for position, name in enumerate(header.names):
        # Beside real dates, "Run time" of 40,000 hours is a tag.
        named = (
            re.match(r"(?i)(time_?ms|epoch|unix)", name) if has_dates else _TIME_NAME.search(name)
        )
        if header.kinds[position] is Kind.NUMBER and named:
            mark = decimal_marks([columns[position]], ".", 0, Report())[0]
            if serial := serial_stamps(parse_numbers(columns[position], mark).values):
                found[position] = serial
    return found
