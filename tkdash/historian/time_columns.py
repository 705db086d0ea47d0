"""The columns that tell the time."""

import re
from dataclasses import dataclass
from itertools import takewhile

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tkdash.errors import InputError
from tkdash.historian.choices import Choices
from tkdash.historian.header import Header, Kind
from tkdash.historian.numbers import decimal_marks, parse_numbers
from tkdash.historian.report import Report
from tkdash.historian.sheets import Cells, filled
from tkdash.historian.stamps import parse_stamps, serial_stamps

TIME_NAME = re.compile(r"(?i)time|date|stamp|epoch|zeit|datum|fecha|^(t|ts)$")
_PARTS = (
    "year|yr|yyyy|jahr|année|año|ano",
    "month|mon|mo|mm|monat|mois|mes",
    "day|dy|dd|tag|jour|d[ií]a",
    "hours?|hr|hh|stunde|heure|hora|time|zeit",
    "minutes?|min|mi|mn|minuto",
    "seconds?|sec|ss|sekunde|seconde|segundo",
)
_HOUR_NAME = re.compile(r"(?i)(hour|hr|stunde|heure|hora)$")


@dataclass(frozen=True)
class TimeColumn:
    position: int
    cells: Cells
    stamps: pd.DatetimeIndex


def find_times(
    header: Header, columns: list[Cells], choices: Choices, report: Report
) -> tuple[list[TimeColumn], set[int]]:
    """The time columns, and the positions of all columns that went into them."""
    serials = _serial_times(header, columns)
    texts, helpers = _stamp_texts(header, columns)
    if not (texts or serials):
        texts, helpers = _joined_parts(header, columns)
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
        for stamps, kind in serials.values():
            if len(stamps) > 2 and stamps.nunique() == 1:
                raise InputError("Every row has the same time. A spreadsheet may have rounded it.")
            report.assume(f"The times are {kind}.")
    if not times:
        _refuse_unknown_stamps(header, columns)
    return times, {*texts, *helpers, *serials}


def _stamp_texts(header: Header, columns: list[Cells]) -> tuple[dict[int, Cells], list[int]]:
    """Each column of dates, joined with any clock time and AM or PM beside it, and those."""

    def matches(position: int, pattern: str) -> bool:
        cells = columns[position][:20].to_pylist() if position < len(columns) else [""]
        return all(re.fullmatch(pattern, cell.strip()) for cell in cells)

    def is_clock(at: int) -> bool:
        is_hour = _HOUR_NAME.match(header.names[at]) and matches(at, r"\d\d?(\.0)?")
        return header.kinds[at] is Kind.CLOCK or bool(is_hour)

    texts, helpers = {}, []
    for position in (at for at, kind in enumerate(header.kinds) if kind is Kind.STAMP):
        cells, last = columns[position], position
        beside = (at for at in (position + 1, position - 1) if 0 <= at < len(columns))
        if (clock := next(filter(is_clock, beside), None)) is not None:
            days = pc.replace_substring_regex(cells, r"[ T]0?0:00(:00(\.0+)?)?$", "")
            if not pc.any(pc.match_substring(days, ":")).as_py():
                # A log sheet gives the date only on each day's first row.
                days = pc.fill_null_forward(pc.if_else(pc.equal(days, ""), None, days))
                times = pc.replace_substring_regex(columns[clock], r"^(\d\d?)(\.0)?$", r"\1:00")
                cells = pc.binary_join_element_wise(days.fill_null(""), times, " ")
                cells, last = pc.if_else(pc.equal(times, ""), "", cells), max(clock, position)
                helpers.append(clock)
        if matches(last + 1, r"(?i)[ap]\.?m\.?"):
            cells = pc.binary_join_element_wise(cells, columns[last + 1], " ")
            helpers.append(last + 1)
        texts[position] = cells
    return texts, helpers


def _joined_parts(header: Header, columns: list[Cells]) -> tuple[dict[int, Cells], list[int]]:
    """A stamp from columns of the year, month and day, and of as much of the clock as there is."""
    named = (
        next(
            (at for at, name in enumerate(header.names) if re.fullmatch(f"(?i){part}", name)), None
        )
        for part in _PARTS
    )
    found = [at for at in takewhile(lambda at: at is not None, named) if at is not None]
    if len(found) < 3:
        return {}, []
    parts = [
        pc.utf8_lpad(pc.replace_substring_regex(columns[at], r"^\s+|(\.0)?\s*$", ""), 2, "0")
        for at in found
    ]
    year, month, day, *clock = parts
    year = pc.replace_substring_regex(year, r"^(\d\d)$", r"20\1")
    cells = pc.binary_join_element_wise(year, month, day, "-")
    if clock:
        minutes = (
            clock
            if clock[1:] or pc.any(pc.match_substring(clock[0], ":")).as_py()
            else [*clock, "00"]
        )
        cells = pc.binary_join_element_wise(cells, pc.binary_join_element_wise(*minutes, ":"), " ")
    return {found[0]: pc.if_else(filled(columns[found[0]]), cells, "")}, found


def _serial_times(header: Header, columns: list[Cells]) -> dict[int, tuple[pd.DatetimeIndex, str]]:
    """The columns of Excel days or epochs, with what they are."""
    found = {}
    # Beside real dates, "Run time" of 40,000 hours is a tag.
    pattern = re.compile(r"(?i)^(time_?ms|epoch|unix)") if Kind.STAMP in header.kinds else TIME_NAME
    for position, name in enumerate(header.names):
        if header.kinds[position] is Kind.NUMBER and pattern.search(name):
            mark = decimal_marks([columns[position]], ".", 0, Report())[0]
            if serial := serial_stamps(parse_numbers(columns[position], mark).values):
                found[position] = serial
    return found


def _refuse_unknown_stamps(header: Header, columns: list[Cells]) -> None:
    for name, kind, cells in zip(header.names, header.kinds, columns, strict=True):
        first = cells[0].as_py() if len(cells) else ""
        if (
            kind is Kind.TEXT
            and TIME_NAME.search(name)
            and re.search(r"\d{4}.*\d|\d.*\d{4}", first)
        ):
            raise InputError(
                f"The column “{name}” has times such as “{first[:40]}”, which cannot be read. "
                "Use a form such as 2026-03-01 14:00:00."
            )
