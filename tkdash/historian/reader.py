"""Reading exports."""

import hashlib
import os
from contextlib import suppress
from datetime import timedelta
from pathlib import Path, PureWindowsPath
from typing import Any

import pandas as pd
from msgspec.structs import replace

from tkdash.errors import AmbiguityError, InputError, NoTableError
from tkdash.historian.blocks import Block
from tkdash.historian.body import read_body
from tkdash.historian.bounds import MOST_COLUMNS
from tkdash.historian.choices import Choices
from tkdash.historian.exports import Export, table_of
from tkdash.historian.formats import dbase, naming, open_sheets
from tkdash.historian.header import Kind, clean, find_header
from tkdash.historian.long import read_long
from tkdash.historian.namesakes import tell_apart
from tkdash.historian.report import Data, Report
from tkdash.historian.roles import find_roles
from tkdash.historian.sheets import Sheet, Source, encode
from tkdash.historian.tag_lists import as_tag_list
from tkdash.historian.wide import read_wide
from tkdash.progress import Progress, part_of, silent
from tkdash.times import duration, duration_text

_NAMING_COLUMNS = 2


def read(
    *paths: str | os.PathLike[str],
    date_order: str | None = None,
    timezone: str | None = None,
    step: str | timedelta | None = None,
    progress: Progress = silent,
    **choices: Any,
) -> Data:
    """Read one or more exports into one table with a column per tag.

    Parameters
    ----------
    date_order
        "dmy" or "mdy", for a file whose dates can be read both ways.
    timezone
        The plant's zone, such as "Europe/Berlin". Without it, times stay as written.
    step
        A time step such as "1min", or "auto". Without it, nothing is resampled or filled.
    progress
        Called with the share done and the current step.
    choices
        Any other of the choices in docs/input-files.md.
    """
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError('Give the path of each file, as in read("a.csv", "b.xlsx").')
    if isinstance(step, timedelta):
        step = duration_text(duration(step, "The time step"))
    chosen = Choices(date_order=date_order, timezone=timezone, step=step, **choices)
    return read_chosen([Path(path) for path in paths], chosen, progress)


def read_chosen(paths: list[Path], chosen: Choices, progress: Progress = silent) -> Data:
    files = dict.fromkeys(file for path in paths for file in (path, *dbase.partners(path)))
    sheets = open_sheets(
        [Source(file.name, file) for file in files], chosen, part_of(progress, 0, 2)
    )
    return assemble(sheets, chosen, part_of(progress, 1, 2))


def assemble(sheets: list[Sheet], choices: Choices, progress: Progress) -> Data:
    return table_of([read_export(sheets, choices, progress)], choices)


def shape_of(sheets: list[Sheet]) -> str:
    """What exports of one kind have in common: their columns' names."""
    headers = set()
    for sheet in sheets:
        with suppress(InputError):
            headers.add(repr(find_header(sheet, None).names))
    return hashlib.sha256(repr(sorted(headers)).encode()).hexdigest()


def read_export(sheets: list[Sheet], choices: Choices, progress: Progress) -> Export:
    report, several = Report(), len({sheet.file for sheet in sheets}) > 1
    wanted = [s for s in sheets if not s.tab or choices.sheets is None or s.tab in choices.sheets]
    wanted = _without_tag_lists(wanted, choices, report) if wanted[1:] else wanted
    results = _each_sheet(wanted, several, choices, report, progress)
    if all(found[0].moments is None for _, found in results):
        return Export([block for _, found in results for block in found], report)
    stamped = []
    for source, found in results:
        if found[0].moments is None:
            report.drop(f"Rows not read, as “{source}” has no time stamps", found[0].rows)
        else:
            stamped += [(source, block) for block in found]
    return Export(tell_apart(stamped, report), report)


def _without_tag_lists(sheets: list[Sheet], choices: Choices, report: Report) -> list[Sheet]:
    """Those that describe the tags of the largest are taken into the report."""
    largest, tables = max(sheets, key=lambda sheet: sheet.height * len(sheet.columns)), []
    try:
        header = find_header(largest, choices.header_line)
    except InputError:
        return sheets
    texts = [at for at, kind in enumerate(header.kinds) if kind is Kind.TEXT][:_NAMING_COLUMNS]
    # A long table has its tags' names in a column.
    tags = header.names + [
        clean(cell)
        for at in texts
        for cell in encode(largest.columns[at])[1][:MOST_COLUMNS].to_pylist()
    ]
    for sheet in sheets:
        if sheet is not largest and (found := as_tag_list(sheet, filter(None, tags))):
            report.assume(
                f"“{sheet.tab or sheet.file}” describes {len(found.descriptions):,} tags."
            )
            report.descriptions |= found.descriptions
            report.units |= found.units
        else:
            tables.append(sheet)
    return tables


def _each_sheet(
    sheets: list[Sheet], several_files: bool, choices: Choices, report: Report, progress: Progress
) -> list[tuple[str, list[Block]]]:
    """The name and the blocks of each sheet that holds data."""
    has_company = sum(sheet.height > 0 for sheet in sheets) > 1
    results: dict[int, tuple[str, list[Block]]] = {}
    empty: list[InputError] = []

    def read_sheet(number: int, chosen: Choices) -> None:
        sheet, own, part = sheets[number], Report(), part_of(progress, number, len(sheets))
        source = _source(sheet, several_files)
        try:
            with naming(sheet.file if several_files else ""):
                results[number] = source, _blocks(sheet, source * has_company, chosen, own, part)
        except NoTableError as error:
            empty.append(error)
            report.drop(
                f"Not read, as it holds no data: “{sheet.tab or sheet.file}”", bool(sheet.height)
            )
        else:
            report.absorb(own)

    # A sheet that cannot settle its date order waits for one that can.
    waiting = []
    for number in range(len(sheets)):
        try:
            read_sheet(number, choices)
        except AmbiguityError as error:
            if error.option != "date_order" or len(sheets) == 1:
                raise
            waiting.append(number)
    for number in waiting:
        read_sheet(number, replace(choices, date_order=report.settled.get("date_order")))
    if not results:
        raise empty[0] if empty else InputError("No sheet is chosen. Choose at least one.")
    return [results[number] for number in sorted(results)]


def _source(sheet: Sheet, several_files: bool) -> str:
    file = PureWindowsPath(sheet.file)
    stem = str(file.with_suffix("")).replace("\\", "/").lstrip("./") if file.name else ""
    return f"{stem} {sheet.tab}".strip() if several_files else sheet.tab


def _blocks(
    sheet: Sheet, lone_name: str, choices: Choices, report: Report, progress: Progress
) -> list[Block]:
    body = read_body(sheet, choices, report)
    roles = find_roles(body, choices)
    report.settled["layout"] = "long" if roles else "wide"
    if roles:
        blocks = read_long(body, roles, choices, report, progress)
    else:
        blocks = read_wide(body, lone_name, choices, report, progress)
    body.account(report)
    blocks = [block for block in blocks if block.rows]
    if not any(pd.notna(column).any() for block in blocks for column in block.columns.values()):
        why = "".join(f" {line}" for line in report.lines()[len(report.assumed) :])
        raise NoTableError(f"The file holds no data. Check the export's period and tags.{why}")
    return blocks
