"""Reading an export that may be larger than memory, a piece at a time."""

import codecs
import dataclasses
import io
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import replace

from tkdash.errors import InputError
from tkdash.historian.choices import Choices
from tkdash.historian.formats import TEXT_ENDINGS, open_sheets
from tkdash.historian.header import find_header
from tkdash.historian.reader import assemble
from tkdash.historian.report import Report
from tkdash.historian.sheets import Sheet, Source
from tkdash.progress import silent

PIECE_BYTES = 2**26

_PARQUET_CELL_BYTES = 16
_CARRIED = ("separator", "decimal", "date_order", "layout")


class OutOfOrderError(InputError):
    """The pieces do not follow each other in time, so only the whole can be put in order."""


def can_stream(path: Path, choices: Choices) -> bool:
    is_kind = path.suffix.lower() in {*TEXT_ENDINGS, ".parquet"}
    return is_kind and not choices.step and path.is_file() and path.stat().st_size > PIECE_BYTES


def read_in_pieces(path: Path, choices: Choices, report: Report) -> Iterator[pd.DataFrame]:
    """Together, the table that `read` gives. A later piece may lack a tag that has no reading."""
    held: pd.DataFrame | None = None
    pieces = _parquet_pieces if path.suffix.lower() == ".parquet" else _text_pieces
    for sheet in pieces(path, choices):
        data = assemble([sheet], choices, silent)
        report.absorb(data.report)
        report.outage_rows += data.report.outage_rows
        for tag, why in data.report.suspected.items():
            report.suspected.setdefault(tag, f"in one part of the file: {why}")
        frame, settled = data.frame, data.report.settled
        known = {name: settled[name] for name in _CARRIED if name in settled}
        choices = replace(choices, **known, header_line=int(settled["header_line"]))
        if held is not None:
            held, frame = _joined(held, frame, is_long=settled["layout"] == "long")
            yield held
        held = frame
    if held is not None:
        yield held


def _joined(
    earlier: pd.DataFrame, later: pd.DataFrame, *, is_long: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if not isinstance(later.index, pd.DatetimeIndex):
        return earlier, later.set_axis(later.index + earlier.index[-1] + 1)
    if later.index.dtype != earlier.index.dtype or later.index[0] < earlier.index[-1]:
        raise OutOfOrderError("Its rows are not in order of time, so it cannot be read in pieces.")
    last, first = earlier.iloc[-1:], later.iloc[:1]
    if last.index.equals(first.index) and (is_long or last.equals(first)):
        return earlier.iloc[:-1], pd.concat([last.combine_first(first), later.iloc[1:]])
    return earlier, later


def open_lines(name: str, text: bytes, choices: Choices) -> Sheet:
    """Some lines of a text export, header included, cut after the byte of a line feed."""
    # In UTF-16, that is only the first half of the line end.
    text += b"\0" * (text.startswith(codecs.BOM_UTF16_LE) and len(text) % 2)
    return _through_a_file(name, text, choices)


def _through_a_file(name: str, content: bytes, choices: Choices) -> Sheet:
    """So that a piece goes through the one reader."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "piece")).write_bytes(content)
        return open_sheets([Source(name, path)], choices, silent)[0]


def _parquet_pieces(path: Path, choices: Choices) -> Iterator[Sheet]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        rows = 1 + PIECE_BYTES // (_PARQUET_CELL_BYTES * file.metadata.num_columns)
        for number, batch in enumerate(file.iter_batches(rows)):
            piece = io.BytesIO()
            pq.write_table(pa.table(batch), piece, use_dictionary=False)
            sheet = _through_a_file(path.name, piece.getvalue(), choices)
            yield dataclasses.replace(sheet, skipped=number * rows)


def _text_pieces(path: Path, choices: Choices) -> Iterator[Sheet]:
    header, header_lines, skipped = b"", 0, 0
    for lines in _whole_lines(path):
        sheet = open_lines(path.name, header + lines, choices)
        yield dataclasses.replace(sheet, skipped=skipped)
        if not skipped:
            header_lines = find_header(sheet, choices.header_line).first_data_row
            header = b"".join(islice(io.BytesIO(lines), header_lines))
        skipped += sheet.height - header_lines


def _whole_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        size = path.stat().st_size
        while file.tell() < size:
            # The last piece takes in a short rest, which might hold only a footer.
            is_last = size - file.tell() < 1.5 * PIECE_BYTES
            yield file.read() if is_last else file.read(PIECE_BYTES) + file.readline()
