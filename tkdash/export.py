"""Tables as CSV, Excel and Parquet."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
lazy import xlsxwriter

from tkdash.errors import InputError
from tkdash.files import replacing

_ROWS_AT_ONCE = 50_000
_NOT_WRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".zip", ".gz", ".feather")
_EXCEL_ROWS = 2**20 - 1
_EXCEL = {
    "constant_memory": True,
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "remove_timezone": True,
    "default_date_format": "yyyy-mm-dd hh:mm:ss",
}


def with_time(scores: pd.DataFrame) -> pd.DataFrame:
    """With the index as the first column."""
    index = scores.index
    if not isinstance(index, pd.DatetimeIndex):
        return scores.rename_axis("row").reset_index(allow_duplicates=True)
    index = index.as_unit("s" if (index.microsecond == 0).all() else "ms")
    return scores.set_axis(index.rename("time")).reset_index(allow_duplicates=True)


def is_text(path: Path) -> bool:
    """Whether a table is saved there as CSV, which can be written piece by piece."""
    if (ending := path.suffix.lower()) in _NOT_WRITTEN:
        raise InputError(f"tkdash does not write {ending} files. Use .csv, .xlsx or .parquet.")
    return ending not in (".xlsx", ".parquet")


def save(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        if is_text(path):
            file.writelines(csv_pieces(table))
        elif path.suffix.lower() == ".xlsx":
            file.write(workbook(table))
        else:
            table.to_parquet(file, index=False)


def csv_pieces(table: pd.DataFrame, *, header: bool = True) -> Iterator[bytes]:
    """The file in pieces, as UTF-8 with the byte-order mark that Excel needs."""
    if header:
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(map(as_text, table.columns))
        yield line.getvalue().encode("utf-8-sig")
    texts = table.select_dtypes(["category", "str", "object"])
    table = table.assign(**{name: texts[name].map(_cell) for name in texts.columns})
    for batch in pa.Table.from_pandas(table, preserve_index=False).to_batches(_ROWS_AT_ONCE):
        piece = io.BytesIO()
        pyarrow.csv.write_csv(batch, piece, pyarrow.csv.WriteOptions(include_header=False))
        yield piece.getvalue()


def workbook(table: pd.DataFrame) -> bytes:
    if len(table) > _EXCEL_ROWS:
        raise InputError(
            f"Excel holds {_EXCEL_ROWS:,} rows, and these are {len(table):,}. Use CSV."
        )
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, _EXCEL) as book:
        sheet = book.add_worksheet()
        # Left to itself, `write` takes "{=...}" for a formula, whatever the options say.
        sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, len(table.columns) - 1, 19)
        sheet.write_row(0, 0, table.columns, book.add_format({"bold": True}))
        for number, row in enumerate(table.itertuples(index=False, name=None), 1):
            sheet.write_row(number, 0, [cell if cell == cell else None for cell in row])
    return file.getvalue()


def _cell(value: object) -> object:
    return as_text(value) if isinstance(value, str) else value


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
