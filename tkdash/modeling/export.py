"""Scores as CSV."""

import csv
import io
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.csv

_ROWS_AT_ONCE = 50_000


def csv_pieces(scores: pd.DataFrame) -> Iterator[bytes]:
    """The file in pieces, as UTF-8 with the byte-order mark that Excel needs."""
    stamped = isinstance(scores.index, pd.DatetimeIndex)
    header = io.StringIO()
    names = ["time" if stamped else "row", *scores.columns]
    csv.writer(header, lineterminator="\n").writerow(map(as_text, names))
    yield header.getvalue().encode("utf-8-sig")

    index = scores.index
    if isinstance(index, pd.DatetimeIndex):
        index = index.as_unit("s" if (index.microsecond == 0).all() else "ms")
    if "mode" in scores:
        scores = scores.assign(mode=scores["mode"].cat.rename_categories(_label))
    table = pa.Table.from_pandas(scores, preserve_index=False).add_column(0, "at", pa.array(index))
    for batch in table.to_batches(_ROWS_AT_ONCE):
        piece = io.BytesIO()
        pyarrow.csv.write_csv(batch, piece, pyarrow.csv.WriteOptions(include_header=False))
        yield piece.getvalue()


def _label(mode: object) -> object:
    return as_text(mode) if isinstance(mode, str) else mode


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
