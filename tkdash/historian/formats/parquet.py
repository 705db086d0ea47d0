"""Parquet files."""

import pyarrow as pa
import pyarrow.parquet as pq

from tkdash.analytics.parallel import each
from tkdash.errors import InputError
from tkdash.historian.bounds import check_cells
from tkdash.historian.sheets import Cells, Sheet, Source
from tkdash.historian.time_columns import TIME_NAME


def read(source: Source) -> Sheet:
    """As text under a header row, so that every layout reads as it does from CSV."""
    try:
        with pq.ParquetFile(source.path) as file:
            check_cells(file.metadata.num_rows, file.metadata.num_columns, "Export fewer.")
            schema = file.schema_arrow
            indexes = (schema.pandas_metadata or {}).get("index_columns", [])
            unused = [field.name for field in schema if _is_no_tag(field, field.name in indexes)]
            table = file.read(
                [name for name in schema.names if name not in unused] if unused else None
            )
        columns = each(
            lambda at: _as_text(table.field(at).name, table[at]), range(table.num_columns)
        )
    except pa.ArrowException as error:
        raise InputError(f"The file cannot be read as a flat Parquet table ({error}).") from error
    notes = [f"Columns that are not used: {', '.join(unused)}."] * bool(unused)
    return Sheet(source.name, columns, notes=notes)


def _is_no_tag(field: pa.Field, is_index: bool) -> bool:
    """A nested column, or the row numbers that pandas saves."""
    is_numbering = is_index and pa.types.is_integer(field.type) and not TIME_NAME.search(field.name)
    return bool(is_numbering or pa.types.is_nested(field.type) or pa.types.is_binary(field.type))


def _as_text(name: str, column: pa.ChunkedArray) -> Cells:
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    return pa.chunked_array([[name], *column.cast(pa.string()).fill_null("").chunks], pa.string())
