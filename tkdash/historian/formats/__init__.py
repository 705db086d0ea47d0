"""Files to sheets of text cells, by the ending of their names."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tkdash.errors import AmbiguityError, InputError
from tkdash.historian.bounds import check_bytes
from tkdash.historian.choices import Choices
from tkdash.historian.formats import archives, dbase, parquet, text, workbook
from tkdash.historian.sheets import Sheet, Source
from tkdash.progress import Progress, part_of

TEXT_ENDINGS = {".csv", ".txt", ".tsv", ".dat", ".log"}


def open_sheets(sources: list[Source], choices: Choices, progress: Progress) -> list[Sheet]:
    with tempfile.TemporaryDirectory() as folder, _opening():
        check_bytes(sum(source.path.stat().st_size for source in sources))
        files = archives.unpack(sources, Path(folder), progress)
        sheets = []
        for position, source in enumerate(files):
            with naming(source.name if files[1:] else ""):
                sheets += _sheets(source, files, choices, part_of(progress, position, len(files)))
        return sheets


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Say which of several files an error is about."""
    try:
        yield
    except InputError as error:
        if not file or isinstance(error, AmbiguityError):
            raise
        raise type(error)(f"{file}: {error}") from error


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = Path(error.filename).name if error.filename else "the file"
        raise InputError(f"Cannot open {name}: {error.strerror or error}.") from error


def _sheets(
    source: Source, files: list[Source], choices: Choices, progress: Progress
) -> list[Sheet]:
    if not source.path.stat().st_size:
        raise InputError("The file is empty. Export it again.")
    progress(0.0, f"Opening {source.name}")
    match source.suffix:
        case ".xlsx" | ".xlsm" | ".xlsb" | ".xls" | ".ods":
            return workbook.read(source, progress)
        case ".parquet":
            return [parquet.read(source)]
        case ".dbf":
            return dbase.read(source, files)
    return [text.read(source, choices, progress)]
