"""Rockwell data logs: a "(Wide).DBF" of readings, and a "(Tagname).DBF" of their names."""

import re
import struct
from pathlib import Path

from dbfread import DBF

from tkdash.errors import InputError
from tkdash.historian.sheets import Sheet, Source, text_columns

_PART = re.compile(r"(?i)(.*)\((wide|tagname)\)\.dbf")


def partners(path: Path) -> list[Path]:
    """The other half of a pair, where it lies in the same folder."""
    if not (pair := _pair(path.name)) or not path.exists():
        return []
    return [other for other in path.parent.iterdir() if other != path and _pair(other.name) == pair]


def read(source: Source, files: list[Source]) -> list[Sheet]:
    halves = {
        match[2].lower(): file
        for file in files
        if (match := _PART.fullmatch(file.name)) and _pair(file.name) == _pair(source.name)
    }
    if len(halves) < 2:
        raise InputError(
            "A Rockwell log is a pair: give its (Wide).DBF and (Tagname).DBF together."
        )
    if source is not halves["wide"]:
        return []
    try:
        tags, log = (
            DBF(halves[half].path, "cp1252", ignorecase=False) for half in ("tagname", "wide")
        )
        names = {str(record["TTagIndex"]): record["Tagname"] for record in tags}
        fields = [name for name in log.field_names if name.isdecimal()]
        rows = [["Time", *(names[field] for field in fields)]]
        for record in log:
            time = f"{record['Date']} {record['Time']}.{record['Millitm']:03d}"
            # A letter in a reading's status field marks an error or a stale value.
            statuses = (record.get(f"Sts_{int(field):02d}") for field in fields)
            cells = zip(fields, statuses, strict=True)
            rows.append([time, *(f"Bad, status {bad}" if bad else record[at] for at, bad in cells)])
    except (KeyError, ValueError, TypeError, struct.error) as error:
        raise InputError("The Rockwell log is damaged, or its two files do not match.") from error
    return [Sheet(source.name, text_columns(rows))]


def _pair(name: str) -> str | None:
    match = _PART.fullmatch(name)
    return match[1].lower() if match else None
