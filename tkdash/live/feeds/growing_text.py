"""The new lines of a text file that a logger is still writing."""

import io
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

_HEAD_LINES = 40


class Bookmark(NamedTuple):
    head: bytes = b""
    """The file's first lines. Where they change, it is another file."""
    offset: int = 0


def new_lines(path: Path, last: Bookmark, *, finished: bool) -> tuple[bytes, Bookmark]:
    """The file's first lines with any new ones, or nothing where it has only a header.

    A last line without its line end may stop in the middle of a number, so it waits.
    """
    with path.open("rb") as file:
        start = b"".join(islice(file, _HEAD_LINES))
        line_end = b"\n" if b"\n" in start else b"\r"  # as some serial loggers end their lines
        head = b"".join(islice(io.BytesIO(start.replace(line_end, b"\n")), _HEAD_LINES))
        is_same = last.head == head and last.offset <= path.stat().st_size
        file.seek(max(last.offset, len(head)) if is_same else len(head))
        text = head + file.read().replace(line_end, b"\n")
        end = file.tell()
    whole = text[: text.rfind(b"\n") + 1]
    bookmark, text = Bookmark(head, end - len(text) + len(whole)), text if finished else whole
    has_rows = text.partition(b"\n")[2].strip(b"\0")
    return _without_torn_lines(text) if has_rows else b"", bookmark


def _without_torn_lines(text: bytes) -> bytes:
    """After a power cut, a logger's next line follows on from half a line, with too many cells."""
    lines = text.split(b"\n")
    separator = max(b";", b"\t", b",", key=lambda mark: sum(mark in line for line in lines))
    counts = [line.count(separator) * (b'"' not in line) for line in lines]
    usual = max(counts[0], median_high(counts))
    return b"\n".join(
        line
        for line, count in zip(lines, counts, strict=True)
        if count <= usual or not line.lstrip(b"\0")[:1].isdigit()
    )
