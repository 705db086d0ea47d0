"""Parquet files."""

import pyarrow as pa
import pyarrow.parquet as pq

from tkdash.analytics.parallel import each
from tkdash.errors import InputError
from tkdash.historian.bounds import check_cells
from tkdash.historian.sheets import Cells, Sheet, Source


def read(source: Source) -> Sheet:
    """As text under a header row, so that every layout reads as it does from CSV."""
    try:
        with pq.ParquetFile(source.path) as file:
            check_cells(file.metadata.num_rows, file.metadata.num_columns, "Export fewer.")
            table = file.read()
        columns = each(
            lambda at: _as_text(table.field(at).name, table[at]), range(table.num_columns)
        )
    except pa.ArrowException as error:
        raise InputError(f"The file cannot be read as a flat Parquet table ({error}).") from error
    return Sheet(source.name, columns)


def _as_text(name: str, column: pa.ChunkedArray) -> Cells:
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    return pa.chunked_array([[name], *column.cast(pa.string()).fill_null("").chunks], pa.string())
