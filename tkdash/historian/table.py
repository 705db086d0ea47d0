"""A sheet of text cells to a table with a column per tag."""

import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tkdash.errors import InputError
from tkdash.historian.header import Header, Kind, distinct, find_header
from tkdash.historian.numbers import decimal_marks, parse_numbers
from tkdash.historian.ordering import in_time_order
from tkdash.historian.report import Data, Report
from tkdash.historian.sheets import Cells, Sheet
from tkdash.historian.stamps import parse_stamps, serial_stamps
from tkdash.progress import Progress

_TIME_NAME = re.compile(r"(?i)time|date|stamp|epoch|zeit|datum|fecha|^(t|ts)$")
_SUMMARY = re.compile(r"(?i)\s*((grand )?totals?|sum|average|mean|min(imum)?|max(imum)?|count)\b")
_FOOTER_ROWS = 10


@dataclass(frozen=True)
class Choices:
    """Answers to what a file's cells cannot settle."""

    date_order: str | None = None
    decimal: str | None = None


def read_table(sheet: Sheet, choices: Choices, progress: Progress) -> Data:
    header, report = find_header(sheet), Report()
    if header.titles:
        report.dropped.append(f"Title lines above the table: {header.titles}.")
    body = _without_footer([column[header.first_data_row :] for column in sheet.columns], report)
    _refuse_overhang(header, body)
    stamps, time_columns = _time_stamps(header, body, choices, report)

    names = distinct(header.names)
    if not any(header.names):
        report.assumed.append("The table has no header, so its columns are numbered.")
    positions = [
        position
        for position, column in enumerate(body)
        if position not in time_columns and (header.names[position] or _filled(column).any())
    ]
    report.units = {names[p]: header.units[p] for p in positions if header.units[p]}
    cells = {names[position]: body[position] for position in positions}
    frame = _values(cells, choices, header.first_data_row + 1, report, progress)

    if stamps is None:
        report.assumed.append("There are no time stamps, so the rows are numbered.")
        filled = np.any([_filled(column) for column in cells.values()], axis=0)
        return Data(frame[filled].reset_index(drop=True), report)
    frame = _stamped(frame, stamps, body[time_columns[0]], header.first_data_row + 1, report)
    return Data(in_time_order(frame, report), report)


def _filled(cells: Cells) -> np.ndarray:
    return np.asarray(pc.not_equal(pc.utf8_trim_whitespace(cells), ""))


def _without_footer(body: list[Cells], report: Report) -> list[Cells]:
    tail = zip(*(column[-_FOOTER_ROWS:].to_pylist() for column in body), strict=True)
    rows = [[cell.strip() for cell in row if cell.strip()] for row in tail]

    def is_footer(cells: list[str]) -> bool:
        is_remark = len(cells) == 1 and not any(map(str.isdigit, cells[0])) and len(body) > 2
        return not cells or is_remark or bool(_SUMMARY.match(cells[0]))

    footer = list(takewhile(is_footer, reversed(rows)))
    if any(footer):
        report.dropped.append(f"Totals or remarks below the table: {sum(map(bool, footer))}.")
    return [column[: len(column) - len(footer)] for column in body]


def _refuse_overhang(header: Header, body: list[Cells]) -> None:
    """Cells right of the last name mean that a row's values may stand under the wrong tags."""
    named = max((position for position, name in enumerate(header.names) if name), default=len(body))
    for column in body[named + 1 :]:
        filled = _filled(column)
        if filled.any():
            raise InputError(
                f"Line {header.first_data_row + filled.argmax() + 1} has more cells than the "
                "header has names. Mend that line, or name the column."
            )


def _time_stamps(
    header: Header, body: list[Cells], choices: Choices, report: Report
) -> tuple[pd.DatetimeIndex | None, list[int]]:
    """The time stamps, if there are any, and the columns that they come from."""
    dated = [position for position, kind in enumerate(header.kinds) if kind is Kind.STAMP]
    if any(not body[other].equals(body[dated[0]]) for other in dated[1:]):
        raise InputError(
            "The file has more than one column of time stamps, and they differ. "
            "Export the tags on one time grid, with a single time column."
        )
    if dated:
        cells = body[dated[0]]
        if Kind.CLOCK in header.kinds and ":" not in cells[0].as_py().removesuffix(" 00:00:00"):
            dated.append(header.kinds.index(Kind.CLOCK))
            days = pc.replace_substring(cells, " 00:00:00", "")
            cells = pc.binary_join_element_wise(days, body[dated[-1]], " ")
        return parse_stamps(cells, choices.date_order, report), dated

    for position, name in enumerate(header.names):
        if header.kinds[position] is Kind.NUMBER and _TIME_NAME.search(name):
            mark = decimal_marks([body[position]], ".", 0)[0]
            stamps = serial_stamps(parse_numbers(body[position], mark).values, report)
            if stamps is not None:
                return stamps, [position]
    return None, []


def _values(
    cells: dict[str, Cells], choices: Choices, line: int, report: Report, progress: Progress
) -> pd.DataFrame:
    marks = decimal_marks(list(cells.values()), choices.decimal, line)
    if "," in marks:
        report.assumed.append("Numbers have a decimal comma.")
    columns: dict[str, object] = {}
    text: Counter[str] = Counter()
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for name, numbers in zip(
            cells, pool.map(parse_numbers, cells.values(), marks), strict=True
        ):
            progress(0.4 + 0.5 * len(columns) / len(cells), "Reading the numbers")
            if numbers.text and np.isnan(numbers.values).all():
                states = pc.utf8_trim_whitespace(cells[name]).to_pandas()
                columns[name] = states.mask(states == "").astype("category")
            else:
                columns[name] = numbers.values
                text += numbers.text
    report.text_cells = dict(text.most_common(1000))
    if rare := text.total() - sum(report.text_cells.values()):
        report.text_cells["(rarer wordings)"] = rare
    return pd.DataFrame(columns, copy=False)


def _stamped(
    frame: pd.DataFrame, stamps: pd.DatetimeIndex, cells: Cells, line: int, report: Report
) -> pd.DataFrame:
    unread = np.flatnonzero(stamps.isna())
    lost = unread[frame.iloc[unread].notna().any(axis=1).to_numpy() | _filled(cells.take(unread))]
    if lost.size:
        where = f"The first is line {line + lost[0]}, with “{cells[lost[0]].as_py()[:40]}”."
        if lost.size > max(len(frame) / 2, 1):
            raise InputError(f"Most time stamps cannot be read. {where} Use 2026-03-01 14:00:00.")
        report.dropped.append(f"Rows dropped for want of a time stamp: {lost.size:,}. {where}")
    frame = frame.set_axis(stamps.rename("time"))
    frame = frame[stamps.notna()] if unread.size else frame

    # In a long export, each tag's name runs down a column, and its stamps run forward.
    for name in frame.select_dtypes("category"):
        runs = frame[name].nunique()
        if runs > 1 and frame.index.nunique() < 0.75 * len(frame):
            raise InputError(
                f"The time stamps repeat, and the column “{name}” seems to hold tag names. "
                "Export the data with a column per tag."
            )
    return frame
