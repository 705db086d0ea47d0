"""A data set's Parquet file."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tkdash.errors import InputError
from tkdash.files import replacing

FORMAT_VERSION = 1


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    table = pa.Table.from_pandas(frame.rename_axis(None))
    metadata = table.schema.metadata | {b"tkdash_format": str(FORMAT_VERSION).encode()}
    with replacing(path) as draft:
        table = table.replace_schema_metadata(metadata)
        pq.write_table(table, draft, use_dictionary=False, write_page_checksum=True)


def read_frame(path: Path, name: str) -> pd.DataFrame:
    try:
        with path.open("rb") as file:
            table = pq.read_table(file, page_checksum_verification=True)
        version = int(table.schema.metadata[b"tkdash_format"])
        # A block per column saves a copy, but makes pandas slow on a wide table.
        narrow = table.num_columns < 90
        frame: pd.DataFrame = table.to_pandas(self_destruct=True, split_blocks=narrow)
    except MemoryError:
        raise
    except Exception as error:  # the footer has no checksum, so its damage can raise anything
        raise InputError(
            f"The file of the data set “{name}” is missing or damaged. Upload the export again."
        ) from error
    if version > FORMAT_VERSION:
        raise InputError(f"“{name}” was saved by a newer tkdash. Upgrade to open it.")
    return frame
