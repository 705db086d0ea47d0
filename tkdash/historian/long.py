"""A row per reading: tag, time, value and perhaps quality. Lab exports are of this kind."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tkdash.errors import InputError
from tkdash.historian.blocks import Block, in_time_order
from tkdash.historian.body import Body
from tkdash.historian.bounds import check_columns
from tkdash.historian.choices import Choices
from tkdash.historian.header import Kind, clean, distinct
from tkdash.historian.numbers import as_column, decimal_marks, parse_numbers
from tkdash.historian.report import Report
from tkdash.historian.sheets import Cells, encode
from tkdash.historian.status import FLAG_WORD, STATUS_WORD, trusted
from tkdash.historian.time_columns import TimeColumn
from tkdash.progress import Progress

_VALUE = re.compile(r"(?i)value|result|reading|wert|valeur|valor|^val$")
_TAG = re.compile(
    r"(?i)tag|name|path|point|variab|item|signal|sensor|channel|field|param|analy[st][ei]|test|"
    r"component|location|place|site|station|stream|asset|equipment|measurement|messstelle|"
    r"attribute|property|metric"
)
_NO_TAG = re.compile(r"(?i)user|operator|analyst|tested|units?$|comment")
_UNIT = re.compile(r"(?i)(^|[ _]|eng)(units?|uom)$")
_TAKEN = re.compile(r"(?i)sampl|collect|taken")
_MARKER = re.compile(r"\$RT_\w+\$")
_MOST_NUMBER_COLUMNS = 6


@dataclass(frozen=True)
class Roles:
    """The positions of a long table's columns."""

    time: TimeColumn
    tags: list[int]
    value: int
    status: int | None
    unit: int | None


def find_roles(body: Body, choices: Choices) -> Roles | None:
    """None for a table that is not long."""
    names, kinds = body.header.names, body.header.kinds
    numeric = [at for at in body.others if kinds[at] is Kind.NUMBER]
    asked = choices.layout == "long" or bool(choices.tag_columns)
    if choices.layout == "wide" or (len(numeric) > _MOST_NUMBER_COLUMNS and not asked):
        return None

    def named(pattern: re.Pattern[str]) -> list[int]:
        return [at for at in body.others if pattern.search(names[at])]

    statuses = sorted(named(STATUS_WORD), key=lambda at: "opc" not in names[at].lower())
    statuses += sorted(named(FLAG_WORD), key=lambda at: "good" not in names[at].lower())
    texts = [at for at in body.others if kinds[at] is Kind.TEXT and at not in statuses]
    values = [at for at in named(_VALUE) if at not in statuses + named(_UNIT)]
    values.sort(key=lambda at: at not in numeric)
    tags = [
        at
        for at in named(_TAG)
        if at not in values + statuses + named(_NO_TAG)
        and (at in texts or "tag" in names[at].lower())
    ]
    if choices.tag_columns:
        tags = [at for at in body.others if names[at] in choices.tag_columns]
    rest = [at for at in numeric if at not in statuses + tags + values]
    if body.times and (tags or texts) and (values or rest):
        time = max(
            body.times,
            key=lambda time: (bool(_TAKEN.search(names[time.position])), time.stamps.nunique()),
        )
        repeats = time.stamps.nunique() < 0.75 * len(time.stamps.dropna())
        by_name = tags and values and (repeats or not rest)
        by_shape = repeats and len(values + rest) == 1
        if asked or by_name or by_shape:
            tags = tags or [at for at in texts if at not in values][:1]
            status, unit = (found[0] if found else None for found in (statuses, named(_UNIT)))
            return Roles(time, tags, (values or rest)[0], status, unit) if tags else None
    if asked:
        raise InputError("A long table needs a column each of tag names, time stamps and values.")
    return None


def read_long(
    body: Body, roles: Roles, choices: Choices, report: Report, progress: Progress
) -> list[Block]:
    codes, tags = _series(body, roles, bool(choices.tag_columns), report)
    markers = np.array([bool(_MARKER.fullmatch(tag)) for tag in tags])[codes]
    report.drop("Marker rows of the logger", markers.sum())
    stamped = body.stamped_rows(roles.time, [*roles.tags, roles.value], report)
    rows = np.flatnonzero(stamped & ~markers)
    rows = rows[np.argsort(codes[rows], kind="stable")]

    cells = body.columns[roles.value].take(rows)
    mark = decimal_marks([cells], choices.decimal, body.first_line, report)[0]
    good = np.ones(len(rows), dtype=bool)
    if roles.status is not None:
        name = body.header.names[roles.status]
        good = trusted(name, body.columns[roles.status].take(rows), choices, report)

    blocks, stamps = [], roles.time.stamps[rows]
    found, starts, counts = np.unique(codes[rows], return_index=True, return_counts=True)
    for code, start, count in zip(found, starts, counts, strict=True):
        progress(start / len(rows), "Sorting the readings by tag")
        own = slice(start, start + count)
        numbers = parse_numbers(cells[own], mark)
        column = as_column(cells[own], numbers, report).copy()
        column[~good[own]] = np.nan
        blocks.append(in_time_order(stamps[own], {tags[code]: column}, choices.timezone, report))
        if roles.unit is not None and (
            unit := clean(body.columns[roles.unit][rows[start]].as_py())
        ):
            report.units[tags[code]] = unit
    return blocks


def _series(
    body: Body, roles: Roles, keep_all: bool, report: Report
) -> tuple[np.ndarray, list[str]]:
    """Each row's series, and their names, from the fewest columns that tell them all apart."""
    encoded = {at: _by_name(body.columns[at]) for at in roles.tags}
    codes, used = np.zeros(len(body.columns[0]), dtype=np.intp), list[int]()
    for position in sorted(roles.tags, key=lambda at: -encoded[at].max()):
        finer = _split_by(codes, encoded[position])
        if keep_all or not used or finer.max() > codes.max():
            codes, used = finer, sorted([*used, position])
    # Where a tag still has several readings at one time, another column tells them apart.
    moments = pd.factorize(roles.time.stamps)[0] + 1
    spare = [at for at in body.others if at not in (*roles.tags, roles.value, roles.status)]
    for position in (
        () if keep_all else sorted(spare, key=lambda at: body.header.kinds[at] is not Kind.TEXT)
    ):
        if (readings := _split_by(codes, moments).max() + 1) > 0.75 * len(codes):
            break
        finer = _split_by(codes, _by_name(body.columns[position]))
        if 2 * finer.max() < len(codes) and _split_by(finer, moments).max() + 1 > 1.3 * readings:
            codes, used = finer, sorted([*used, position])
    check_columns(codes.max() + 1)
    if unused := [
        body.header.names[at]
        for at in spare
        if at not in (*used, roles.unit) and body.header.names[at]
    ]:
        report.assume(f"Columns that are not used: {', '.join(unused)}.")
    if body.times[1:]:
        report.assume(f"The time is taken from {body.header.names[roles.time.position]}.")

    titles = [body.header.names[at] or f"Column {at + 1}" for at in (*used, roles.value)]
    report.settled["tag_columns"] = "; ".join(titles[:-1])
    report.assume(
        f"Each row is one reading, with its tag in {' and '.join(titles[:-1])} "
        f"and its value in {titles[-1]}."
    )
    names = [
        " / ".join(filter(None, (clean(body.columns[at][row].as_py()) for at in used)))
        for row in np.unique(codes, return_index=True)[1]
    ]
    return codes, distinct([name or "(no name)" for name in names])


def _split_by(codes: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A code from 0 for each pair of codes that occurs."""
    return np.asarray(pd.factorize(codes * (other.max() + 1) + other)[0])


def _by_name(cells: Cells) -> np.ndarray:
    """A code per row. Names that differ only in their spaces are one."""
    positions, names = encode(cells)
    return np.asarray(pd.factorize(pd.Index(map(clean, names.to_pylist())))[0][positions])
