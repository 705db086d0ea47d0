"""Spreadsheets. Formulas give the values that were saved with them."""

import re
import zipfile
import zlib

from python_calamine import CalamineError, CalamineWorkbook

from tkdash.errors import InputError
from tkdash.historian.bounds import MOST_SHEET_CELLS, check_bytes
from tkdash.historian.sheets import Sheet, Source, text_columns
from tkdash.progress import Progress

_WIDEST = 16_384
# A sheet may span this many cells whatever it holds, or this many for each that it does hold.
_ANY_CELLS, _MOST_EMPTY = 2_000_000, 20


def read(source: Source, progress: Progress) -> list[Sheet]:
    sheets: list[Sheet] = []
    try:
        if zipfile.is_zipfile(source.path):
            _check_extent(source)
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for tab in workbook.sheet_names:
                progress(len(sheets) / len(workbook.sheet_names), f"Reading the sheet {tab}")
                sheet = workbook.get_sheet_by_name(tab, load_merged_cells=False)
                rows, width = sheet.end or (0, 0)
                _check_reach(
                    rows + 1, width + 1, max(_ANY_CELLS, _MOST_EMPTY * source.path.stat().st_size)
                )
                columns = text_columns(sheet.to_python(skip_empty_area=False))
                sheets.append(Sheet(source.name, columns, tab))
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"The file cannot be read as a workbook ({error}). Save it again as .xlsx or .csv."
        ) from error
    return sheets


def _check_extent(source: Source) -> None:
    """Calamine reserves a sheet's whole rectangle, so one far cell could take all memory."""
    with zipfile.ZipFile(source.path) as archive:
        check_bytes(
            sum(part.file_size for part in archive.infolist()), "The workbook unpacks to over"
        )
        for part in archive.namelist():
            if not part.startswith("xl/worksheets/"):
                continue
            content = archive.read(part)
            last = re.search(rb'r="[A-Z]+(\d+)"', content[content.rfind(b'<c r="') :][:40])
            cells = content.count(b"<c ")
            most = min(max(_ANY_CELLS, _MOST_EMPTY * cells), MOST_SHEET_CELLS)
            if last is None or int(last[1]) * _WIDEST <= most:
                continue
            far = re.findall(rb'<c r="([A-Z]{2,3})\d', content)
            letters = max(
                set(far) or re.findall(rb'<c r="([A-Z])\d', content[-(2**20) :]), key=_column_number
            )
            _check_reach(int(last[1]), _column_number(letters), most)


def _check_reach(rows: int, columns: int, most: int) -> None:
    if rows * columns > most:
        raise InputError(
            f"A sheet reaches to row {rows:,} and column {columns:,}, which is over {most:,} "
            "cells. Delete stray cells far from the table."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
