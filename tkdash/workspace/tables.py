"""A data set's Parquet file."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tkdash.errors import InputError
from tkdash.files import replacing
from tkdash.workspace.database import FORMAT_VERSION


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(frame.rename_axis(None))
    metadata = table.schema.metadata | {b"tkdash_format": str(FORMAT_VERSION).encode()}
    with replacing(path) as draft:
        table = table.replace_schema_metadata(metadata)
        pq.write_table(table, draft, use_dictionary=False, write_page_checksum=True)


def read_frame(path: Path) -> pd.DataFrame:
    try:
        with path.open("rb") as file:
            table = pq.read_table(file, page_checksum_verification=True)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"The data set's file {path.name} is missing or damaged. Upload the export again."
        ) from error
    # A block per column saves a copy, but makes pandas slow on a wide table.
    frame: pd.DataFrame = table.to_pandas(self_destruct=True, split_blocks=table.num_columns < 90)
    return frame
