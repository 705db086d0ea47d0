"""A row per reading: tag, time, value and perhaps quality. Lab exports are of this kind."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from tkdash.historian.blocks import Block, in_time_order
from tkdash.historian.body import Body
from tkdash.historian.bounds import check_columns
from tkdash.historian.choices import Choices
from tkdash.historian.header import Kind, clean, distinct
from tkdash.historian.numbers import as_column, decimal_marks, parse_numbers, without_unit
from tkdash.historian.report import Report
from tkdash.historian.roles import Roles
from tkdash.historian.sheets import Cells, encode
from tkdash.historian.status import trusted
from tkdash.progress import Progress

_MARKER = re.compile(r"\$RT_\w+\$")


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
    found, starts, counts = np.unique(codes[rows], return_index=True, return_counts=True)
    bare = [
        without_unit(cells[start : start + count])
        for start, count in zip(starts, counts, strict=True)
    ]
    cells = pa.chunked_array([chunk for own, _ in bare for chunk in own.chunks], pa.string())
    mark = decimal_marks([cells], choices.decimal, body.first_line, report)[0]
    good = np.ones(len(rows), dtype=bool)
    if roles.status is not None:
        name = body.header.names[roles.status]
        good = trusted(name, body.columns[roles.status].take(rows), choices, report)

    blocks, stamps = [], roles.time.stamps[rows]
    for code, start, count, (_, unit) in zip(found, starts, counts, bare, strict=True):
        progress(start / len(rows), "Sorting the readings by tag")
        own = slice(start, start + count)
        numbers = parse_numbers(cells[own], mark)
        column = as_column(cells[own], numbers, report).copy()
        column[~good[own]] = np.nan
        blocks.append(in_time_order(stamps[own], {tags[code]: column}, choices.timezone, report))
        if unit := unit or _cell(body, roles.unit, rows[start]):
            report.units[tags[code]] = unit
        if description := _cell(body, roles.description, rows[start]):
            report.descriptions[tags[code]] = description
    return blocks


def _cell(body: Body, position: int | None, row: np.integer) -> str:
    return "" if position is None else clean(body.columns[position][row].as_py())


def _series(
    body: Body, roles: Roles, keep_all: bool, report: Report
) -> tuple[np.ndarray, list[str]]:
    """Each row's series, and their names."""
    codes, used = _by_tag_columns(body, roles, keep_all)
    spare = [at for at in body.others if at not in (*roles.tags, roles.value, roles.status)]
    if not keep_all:
        codes, used = _split_repeats(body, roles, spare, codes, used)
    check_columns(codes.max() + 1)
    _explain(
        body,
        roles,
        used,
        [at for at in spare if at not in (*used, roles.unit, roles.description)],
        report,
    )
    names = [
        " / ".join(filter(None, (clean(body.columns[at][row].as_py()) for at in used)))
        for row in np.unique(codes, return_index=True)[1]
    ]
    return codes, distinct([name or "(no name)" for name in names])


def _by_tag_columns(body: Body, roles: Roles, keep_all: bool) -> tuple[np.ndarray, list[int]]:
    """A code per row, and the fewest tag columns that give those codes."""
    encoded = {at: _by_name(body.columns[at]) for at in roles.tags}
    codes, used = np.zeros(len(body.columns[0]), dtype=np.intp), list[int]()
    for position in sorted(roles.tags, key=lambda at: -encoded[at].max()):
        finer = _split_by(codes, encoded[position])
        if keep_all or not used or finer.max() > codes.max():
            codes, used = finer, sorted([*used, position])
    return codes, used


def _split_repeats(
    body: Body, roles: Roles, spare: list[int], codes: np.ndarray, used: list[int]
) -> tuple[np.ndarray, list[int]]:
    """Where a tag still has several readings at one time, a spare column may tell them apart."""
    moments = pd.factorize(roles.time.stamps)[0] + 1
    for position in sorted(spare, key=lambda at: body.header.kinds[at] is not Kind.TEXT):
        if (readings := _split_by(codes, moments).max() + 1) > 0.75 * len(codes):
            break
        finer = _split_by(codes, _by_name(body.columns[position]))
        if 2 * finer.max() < len(codes) and _split_by(finer, moments).max() + 1 > 1.3 * readings:
            codes, used = finer, sorted([*used, position])
    return codes, used


def _explain(body: Body, roles: Roles, used: list[int], unused: list[int], report: Report) -> None:
    names = body.header.names
    if named := [names[at] for at in unused if names[at]]:
        report.assume(f"Columns that are not used: {', '.join(named)}.")
    if body.times[1:]:
        report.assume(f"The time is taken from {names[roles.time.position]}.")
    *tags, value = [names[at] or f"Column {at + 1}" for at in (*used, roles.value)]
    report.settled["tag_columns"] = "; ".join(tags)
    report.assume(
        f"Each row is one reading, with its tag in {' and '.join(tags)} and its value in {value}."
    )


def _split_by(codes: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A code from 0 for each pair of codes that occurs."""
    return np.asarray(pd.factorize(codes * (other.max() + 1) + other)[0])


def _by_name(cells: Cells) -> np.ndarray:
    """A code per row. Names that differ only in their spaces are one."""
    positions, names = encode(cells)
    return np.asarray(pd.factorize(pd.Index(map(clean, names.to_pylist())))[0][positions])
