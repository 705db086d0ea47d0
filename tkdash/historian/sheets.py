"""A file as grids of text cells."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TypeAlias

import charset_normalizer
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook

from tkdash.errors import InputError

Cells: TypeAlias = pa.ChunkedArray
"""A column of text."""

MOST_BYTES = 2 * 2**30
MOST_COLUMNS = 20_000

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_BYTES = 2**20
_SAMPLE_LINES = 60


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: list[Cells]

    @property
    def height(self) -> int:
        return len(self.columns[0]) if self.columns else 0


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError("The file is larger than 2 GiB. Export a shorter period or fewer tags.")


def read_sheets(path: Path) -> Iterator[Sheet]:
    try:
        if not (size := path.stat().st_size):
            raise InputError("The file is empty. Export it again.")
        check_size(size)
        if path.suffix.lower() in _WORKBOOKS:
            yield from _workbook_sheets(path)
        else:
            yield _text_sheet(path)
    except OSError as error:
        raise InputError(f"Cannot open the file: {error.strerror or error}.") from error
    except CalamineError as error:
        raise InputError(
            f"The file cannot be read as a workbook ({error}). Save it again as .xlsx or .csv."
        ) from error
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(
            "The file is not a table: its lines or quotation marks do not form rows."
        ) from error


def _workbook_sheets(path: Path) -> Iterator[Sheet]:
    with CalamineWorkbook.from_path(path) as workbook:
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            columns = [list(map(str, column)) for column in zip(*rows, strict=True)]
            yield Sheet(name, [pa.chunked_array([column], pa.string()) for column in columns])


def _text_sheet(path: Path) -> Sheet:
    # Its own ranking takes UTF-8 with one rare sign for cp1252, so the order of the list decides.
    matches = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=1)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None:
        raise InputError("The file is not a table of text. Use a CSV file or an Excel workbook.")
    content = str(match).encode()
    del match, matches

    lines = content[:_SAMPLE_BYTES].decode(errors="ignore").splitlines()
    lines = [line for line in lines if line.strip()][:_SAMPLE_LINES]
    separator = _separator(lines)
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator))
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    if max(widths, default=0) > MOST_COLUMNS:
        raise InputError(f"The file has over {MOST_COLUMNS:,} columns. Export fewer tags.")
    return Sheet("", _split(content, separator, width))


def _separator(lines: list[str]) -> str:
    sample = "\n".join(lines[-20:])[-50_000:]
    # Where a comma fits as well as another separator, it is the decimal mark.
    for candidates in (_SEPARATORS, _SEPARATORS[1:]):
        if dialect := clevercsv.Detector().detect(sample, delimiters=candidates):
            return dialect.delimiter or ","
    return ","


def _split(content: bytes, separator: str, width: int) -> list[Cells]:
    """Every line as a row, so that row numbers are line numbers. Short rows are padded."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = next(csv.reader(io.StringIO(row.text), delimiter=separator), [])
        return "skip"

    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(content),
        # Threads would hide the numbers of ragged rows.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=16 * 2**20),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    if not ragged:
        return list(table.columns)

    regular = np.ones(len(table) + len(ragged), dtype=bool)
    regular[list(ragged)] = False
    order = np.where(regular, regular.cumsum(), len(table) + (~regular).cumsum()) - 1
    blank = pa.chunked_array([pa.repeat("", len(table))])
    extras = zip_longest(*ragged.values(), fillvalue="")
    return [
        pc.take(
            pa.chunked_array([
                *(blank if column is None else column).chunks,
                pa.array(extra or [""] * len(ragged), pa.string()),
            ]),
            order,
        )
        for column, extra in zip_longest(table.columns, extras)
    ]  # fmt: skip
