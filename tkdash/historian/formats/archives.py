"""Zip and gzip files."""

import gzip
import io
import uuid
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from tkdash.errors import InputError
from tkdash.historian.bounds import MOST_FILES, check_bytes
from tkdash.historian.sheets import Source
from tkdash.progress import Progress

_TOO_LARGE = "The export unpacks to more than"


def unpack(sources: list[Source], folder: Path, progress: Progress) -> list[Source]:
    """The files, with each archive replaced by what it holds. Members' names are never paths."""
    files, unpacked = [], 0

    def extract(name: str, member: io.BufferedIOBase) -> None:
        nonlocal unpacked
        files.append(Source(name, folder / f"{uuid.uuid4().hex}"))
        with member, files[-1].path.open("wb") as output:
            while block := member.read(2**24):
                progress(0.0, f"Unpacking {name}")
                unpacked += len(block)
                check_bytes(unpacked, _TOO_LARGE)
                output.write(block)

    for source in sources:
        try:
            if source.suffix == ".gz":
                extract(source.name[:-3], gzip.open(source.path))  # noqa: SIM115
            elif source.suffix == ".zip":
                with zipfile.ZipFile(source.path) as archive:
                    for member in _members(archive):
                        extract(member.filename, archive.open(member))  # type: ignore[arg-type]
            else:
                files.append(source)
        except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(
                f"{source.name} is damaged or needs a password. Unpack it, and use its files."
            ) from error
    return files


def _members(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    members = [
        member
        for member in sorted(archive.infolist(), key=lambda member: member.filename)
        # Finder adds hidden files of its own.
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    if not 0 < len(members) <= MOST_FILES:
        raise InputError(f"A zip file must hold 1 to {MOST_FILES:,} files, not {len(members):,}.")
    check_bytes(sum(member.file_size for member in members), _TOO_LARGE)
    return members
