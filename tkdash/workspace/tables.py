"""The files of a data set: its table, and the readings of each upload that it is made from."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tkdash.errors import InputError
from tkdash.files import replacing
from tkdash.historian.blocks import Block, columns_of
from tkdash.historian.exports import Export
from tkdash.historian.moments import Moments
from tkdash.historian.report import Report

FORMAT_VERSION = 1

# The index alone does not tell the two passes of the autumn hour apart. No tag's name has a tab.
_MOMENTS = "\tmoments"


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    with replacing(path) as draft:
        _write(frame, draft)


def read_frame(path: Path, name: str) -> pd.DataFrame:
    with _opening(f"the data set “{name}”"), path.open("rb") as file:
        return _read(file, name)


def write_export(export: Export, path: Path) -> None:
    """A zip of one table for each block of tags that share their times."""
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for number, block in enumerate(export.blocks):
            with archive.open(f"{number}.parquet", "w", force_zip64=True) as member:
                _write(block.to_frame(), member, block.moments)


def read_export(path: Path, name: str, report: Report) -> Export:
    blocks = []
    with _opening(f"the upload “{name}”"), zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            frame = _read(pa.BufferReader(archive.read(member)), name)
            moments = frame.pop(_MOMENTS).to_numpy() if _MOMENTS in frame else None
            blocks.append(Block(columns_of(frame), moments, getattr(frame.index, "tz", None)))
    return Export(blocks, report)


def _write(frame: pd.DataFrame, file: Any, moments: Moments | None = None) -> None:
    table = pa.Table.from_pandas(frame.rename_axis(None))
    table = table if moments is None else table.append_column(_MOMENTS, [moments])
    metadata = table.schema.metadata | {b"tkdash_format": str(FORMAT_VERSION).encode()}
    table = table.replace_schema_metadata(metadata)
    pq.write_table(table, file, use_dictionary=False, write_page_checksum=True)


def _read(file: Any, name: str) -> pd.DataFrame:
    table = pq.read_table(file, page_checksum_verification=True)
    if int(table.schema.metadata[b"tkdash_format"]) > FORMAT_VERSION:
        raise InputError(f"“{name}” was saved by a newer tkdash. Upgrade to open it.")
    # A block per column saves a copy, but makes pandas slow on a wide table.
    frame: pd.DataFrame = table.to_pandas(self_destruct=True, split_blocks=table.num_columns < 90)
    return frame


@contextmanager
def _opening(what: str) -> Iterator[None]:
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:  # the footer has no checksum, so its damage can raise anything
        raise InputError(
            f"The file of {what} is missing or damaged. Upload the export again."
        ) from error
