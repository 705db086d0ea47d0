"""Delimited and space-aligned text."""

import csv
import io
import re
from collections import Counter
from typing import BinaryIO

import charset_normalizer
import clevercsv
import pyarrow as pa
import pyarrow.csv

from tkdash.errors import AmbiguityError, InputError
from tkdash.historian.bounds import check_columns
from tkdash.historian.choices import OPTIONS, Choices
from tkdash.historian.formats.ragged import (
    mark_cut_off,
    mark_shifted,
    refuse_missing_cells,
    refuse_open_quotation,
    with_ragged_rows,
)
from tkdash.historian.sheets import Sheet, Source
from tkdash.progress import Progress

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_CHARACTERS = 2**21
_SAMPLE_LINES = 100
_BLOCK_BYTES = 2**24

_NUMBERS_APART = re.compile(r"\d {2,}[-+]?\d")
# In a line of readings, any space parts two cells, except within a time stamp or a wording.
_SPACE_AMONG_READINGS = re.compile(
    r"(?i)\s{2,}|\t|(?<![a-z]) (?!\d\d?:\d\d|[ap]m\b)|(?<=[a-z]) (?![a-z])"
)


def read(source: Source, choices: Choices, progress: Progress) -> Sheet:
    encoding = choices.encoding or _encoding(source)
    try:
        with source.path.open(encoding=encoding) as file:
            raw_lines = file.read(_SAMPLE_CHARACTERS).removeprefix("\ufeff").split("\n")
            raw_lines = raw_lines[:_SAMPLE_LINES]
        if encoding == "cp1252" and not choices.encoding:
            _require_western(raw_lines)
        lines = [line for line in raw_lines if line.strip()]
        separator = choices.separator or _separator(lines)
        settled = {"encoding": encoding, "separator": separator}
        if separator == " ":
            lines = [_tabbed(line) for line in lines]
            with source.path.open(encoding=encoding) as file:
                content: BinaryIO = io.BytesIO("\n".join(map(_tabbed, file)).encode())
            separator, encoding = "\t", "utf_8"
        else:
            content = source.path.open("rb")
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator))
        width = max(widths, key=lambda width: (widths[width], width), default=1)
        with content:
            check_columns(max(widths, default=0))
            table, ragged = _parse(content, encoding, separator, width, progress)
    except (csv.Error, pa.ArrowInvalid, UnicodeError) as error:
        raise InputError(
            "The file is not a table: its text, lines or quotation marks do not form rows. "
            "Check its encoding and separator."
        ) from error
    if settled["separator"] == " ":
        refuse_missing_cells(ragged, width)
    mark_cut_off(source, ragged, len(table), width)
    mark_shifted(table, ragged)
    columns = with_ragged_rows(table, ragged)
    refuse_open_quotation(source, columns, separator, width)
    return Sheet(source.name, columns, "", raw_lines[:12], settled)


def _require_western(lines: list[str]) -> None:
    """No Western word has three accented letters in a row, but other scripts read as such."""
    if word := re.search(r"[^\0-\x7f\xa0°²³µ]{3,}", "\n".join(lines)):
        others = {name: label for name, label in OPTIONS["encoding"].items() if "utf" not in name}
        raise AmbiguityError(
            f"Text such as “{word[0][:20]}” is in another encoding.", "encoding", others
        )


def _encoding(source: Source) -> str:
    with source.path.open("rb") as file:
        # Blocks of plain ASCII say nothing, and a large export is mostly those.
        blocks = iter(lambda: file.read(2**20) + file.readline(), b"")
        sample = next((block for block in blocks if not block.isascii()), b"plain")
    if b"\0" in sample:
        sample = sample[: len(sample) // 2 * 2]  # a line of UTF-16 ends one byte later
    # Its own ranking takes UTF-8 with one rare sign for cp1252, so the order of the list decides.
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1)
    if not matches:
        raise InputError("The file is not a table of text. Choose its encoding, or use a workbook.")
    return min((match.encoding for match in matches), key=_ENCODINGS.index)


def _separator(lines: list[str]) -> str:
    last = lines[-20:]
    sample, found = "\n".join(last)[-50_000:].replace("\0", ""), None
    # Where a comma fits as well as another separator, it is the decimal mark.
    for candidates in (_SEPARATORS, _SEPARATORS[1:]):
        if dialect := clevercsv.Detector().detect(sample, delimiters=candidates):
            found = dialect.delimiter
            break
    if not found or 2 * sum(found in line for line in last) <= len(last):
        return " "
    aligned = 2 * sum(bool(_NUMBERS_APART.search(line[30:] or line)) for line in last) > len(last)
    return " " if found == "," and aligned else found


def _tabbed(line: str) -> str:
    line = line.strip().removeprefix("\ufeff")
    is_readings = re.match(r"[-+.]?\d", line)
    return _SPACE_AMONG_READINGS.sub("\t", line) if is_readings else re.sub(r"\s{2,}", "\t", line)


def _parse(
    content: BinaryIO, encoding: str, separator: str, width: int, progress: Progress
) -> tuple[pa.Table, dict[int, list[str]]]:
    """The rows of the usual width, and the others by their position."""
    ragged: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = next(csv.reader(io.StringIO(row.text), delimiter=separator), [])
        return "skip"

    names, size = [str(position) for position in range(width)], content.seek(0, io.SEEK_END)
    content.seek(0)
    reading = pyarrow.csv.ReadOptions(
        column_names=names,
        encoding=encoding.replace("utf_8", "utf8"),
        block_size=_BLOCK_BYTES,
        use_threads=False,  # threads would hide the numbers of ragged rows
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=separator,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    converting = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    batches = []
    with pyarrow.csv.open_csv(content, reading, parsing, converting) as reader:
        for batch in reader:
            batches.append(batch)
            progress(min(len(batches) * _BLOCK_BYTES / size, 1), "Reading the rows")
        return pa.Table.from_batches(batches, reader.schema), ragged
