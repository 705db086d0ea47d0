"""A column per tag, under one column of time stamps or each beside its own."""

import re

import numpy as np
import pandas as pd

from tkdash.analytics.parallel import each
from tkdash.historian.blocks import Block, Column, apart, in_time_order, is_written_now_and_then
from tkdash.historian.body import Body
from tkdash.historian.bounds import check_columns
from tkdash.historian.choices import Choices
from tkdash.historian.header import distinct
from tkdash.historian.numbers import Numbers, as_column, decimal_marks, parse_numbers, without_unit
from tkdash.historian.report import Report
from tkdash.historian.sheets import filled
from tkdash.historian.status import STATUS_WORD, holds_status_codes, trusted
from tkdash.historian.time_columns import TimeColumn
from tkdash.progress import Progress

_VALUE_WORD = re.compile(r"(?i)(^|[ ._-]+)(value ?y?|wert|valeur|valor)$")
_TIME_WORD = re.compile(r"(?i)(^|[ ._-]+)(date ?time|time ?(stamp)?|date|zeit)$")
_STRAY_CELLS = 3


def read_wide(
    body: Body, lone_name: str, choices: Choices, report: Report, progress: Progress
) -> list[Block]:
    """`lone_name` names the tag of a file that calls its only one "Value"."""
    positions = _tag_columns(body, report)
    groups = _by_time_column(body, positions, report)
    statuses = {
        at - 1: at for _, group in groups for at in group[1:] if _is_status(body, at, len(group))
    }
    groups = [(time, [at for at in group if at not in statuses.values()]) for time, group in groups]
    names = _names(body, groups, lone_name)
    if not any(body.header.names):
        report.assume("The table has no header, so its columns are numbered.")
    report.units |= {names[at]: body.header.units[at] for at in names if body.header.units[at]}

    report.descriptions |= {
        names[at]: text for at in names if (text := body.header.descriptions[at])
    }

    values = _values(body, names, choices, report, progress)
    for position, at in statuses.items():
        good = trusted(body.header.names[at], body.columns[at], choices, report)
        values[position] = values[position].copy()
        values[position][~good] = np.nan
    if body.times:
        _mark_bad_among_blanks(values, body)

    blocks = []
    for time, group in groups:
        block = Block({names[at]: values[at] for at in group})
        if time is None:
            report.assume("There are no time stamps, so the rows are numbered.")
            rows = body.unstamped_rows(group, report)
        else:
            rows = body.stamped_rows(time, group, report)
        block = block if rows.all() else block.take(rows)
        if time is None:
            blocks.append(block)
        else:
            for stamps, columns in _by_unit(time.stamps[rows], block, report):
                blocks += apart(in_time_order(stamps, columns, choices.timezone, report))
    return blocks


def _mark_bad_among_blanks(values: dict[int, Column], body: Body) -> None:
    """A blank cell is no reading, and a bad one ends a hold. Until `apart`, those are inf."""
    for position, column in values.items():
        if isinstance(column, np.ndarray) and is_written_now_and_then(np.isnan(column)):
            is_bad = np.isnan(column) & filled(body.columns[position])
            values[position] = np.where(is_bad, np.inf, column)


def _by_unit(
    stamps: pd.DatetimeIndex, block: Block, report: Report
) -> list[tuple[pd.DatetimeIndex, dict[str, Column]]]:
    """Where each time comes once for each value of a text column, that column names the unit."""
    for name, units in block.columns.items():
        if not isinstance(units, pd.Categorical) or len(block.columns) < 2:
            continue
        if stamps.nunique() > 0.75 * len(stamps):
            break
        if (
            pd.MultiIndex.from_arrays([stamps, units]).duplicated().mean() < 0.1
            and units.notna().all()
        ):
            check_columns(len(units.categories) * len(block.columns))
            report.assume(f"Each time has a row for each {name}, so the tags are named after it.")
            others = {tag: column for tag, column in block.columns.items() if tag != name}
            return [
                (
                    stamps[units == unit],
                    {f"{unit} {t}": c[units == unit] for t, c in others.items()},
                )
                for unit in units.categories
            ]
    return [(stamps, block.columns)]


def _tag_columns(body: Body, report: Report) -> list[int]:
    """The columns that hold a tag: not blank ones, and not stray cells beside the table."""
    kept, in_table = [], {time.position for time in body.times} | {-1}
    for position in body.others:
        cells, name = body.columns[position], body.header.names[position]
        if not (name and (position - 1 in in_table or filled(cells[:100]).any())):
            count = filled(cells).sum()
            if not count or (not name and count <= _STRAY_CELLS and 4 * count < len(cells)):
                report.drop("Stray cells beside the table", count + bool(name))
                continue
        kept.append(position)
        in_table.add(position)
    return kept


def _by_time_column(
    body: Body, positions: list[int], report: Report
) -> list[tuple[TimeColumn | None, list[int]]]:
    """Each time column with the tags to its right, or to its left where times come last."""
    if len(body.times) < 2:
        return [(body.times[0] if body.times else None, positions)] if positions else []

    def variety(time: TimeColumn) -> float:
        return time.stamps.nunique() / max(len(time.stamps.dropna()), 1)

    # The start of a batch or of a query repeats, and is no tag's clock.
    enough = max(map(variety, body.times)) / 2
    groups: list[tuple[TimeColumn | None, list[int]]] = [(None, [])]
    starts = {time.position: time for time in body.times if variety(time) >= enough}
    times_follow = min(positions, default=0) < min(starts) and max(positions) < max(starts)
    for position in sorted([*starts, *positions], reverse=times_follow):
        time, group = groups[-1]
        if position not in starts:
            group.append(position)
        elif time is None:
            groups[-1] = (starts[position], group)
        elif group:
            groups.append((starts[position], []))
    groups = sorted(((time, sorted(group)) for time, group in groups if group), key=lambda g: g[1])
    report.drop("Further columns of time stamps, not used", len(body.times) - len(groups))
    return groups


def _is_status(body: Body, position: int, group_size: int) -> bool:
    """Whether a column rates the readings of the tag before it."""
    before, name = body.header.names[position - 1 : position + 1]
    if not STATUS_WORD.search(name):
        return False
    subject = STATUS_WORD.sub("", name)
    alone = group_size == 2 or body.header.names.count(name) > 1
    belongs = subject == _VALUE_WORD.sub("", before) if subject else alone
    return belongs and holds_status_codes(name, body.columns[position])


def _names(
    body: Body, groups: list[tuple[TimeColumn | None, list[int]]], lone_name: str
) -> dict[int, str]:
    names = dict(enumerate(body.header.names))
    for time, group in groups:
        if time is None or len(group) > 1:
            continue
        # A pair's tag may be named over its values, over its times, or by its file.
        own, over_times = names[group[0]], _TIME_WORD.sub("", names[time.position])
        stripped = _VALUE_WORD.sub("", own)
        if groups[1:]:
            names[group[0]] = stripped or over_times or own
        elif not stripped:
            names[group[0]] = lone_name or own
    positions = [position for _, group in groups for position in group]
    given = [names[position] or f"Column {position + 1}" for position in positions]
    return dict(zip(positions, distinct(given), strict=True))


def _values(
    body: Body, names: dict[int, str], choices: Choices, report: Report, progress: Progress
) -> dict[int, Column]:
    cells = []
    for position, name in names.items():
        own, unit = without_unit(body.columns[position])
        cells.append(own)
        if unit:
            report.assume("Units were taken off the numbers in the cells.")
            report.units.setdefault(name, unit)
    marks = decimal_marks(cells, choices.decimal, body.first_line, report)

    def parse(number: int) -> Numbers:
        progress(number / len(cells), "Reading the numbers")
        return parse_numbers(cells[number], marks[number])

    parsed = zip(names, cells, each(parse, range(len(cells))), strict=True)
    return {at: as_column(own, numbers, report) for at, own, numbers in parsed}
