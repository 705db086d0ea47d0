"""Files, and the grids of text cells that they hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

type Cells = pa.ChunkedArray
"""A column of text."""


@dataclass(frozen=True)
class Source:
    """A file under the name that its user knows."""

    name: str
    path: Path

    @property
    def suffix(self) -> str:
        return PureWindowsPath(self.name).suffix.lower()


@dataclass(frozen=True)
class Sheet:
    file: str
    columns: list[Cells]
    tab: str = ""
    """Its name within a workbook."""
    raw_lines: list[str] = field(default_factory=list)
    settled: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What was passed over in opening it."""
    skipped: int = 0
    """For a piece of a file, the lines between the header and its own."""

    @property
    def height(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def head(self, rows: int) -> list[list[str]]:
        cells = (column[:rows].to_pylist() for column in self.columns)
        return [list(row) for row in zip(*cells, strict=True)]


def text_columns(rows: Iterable[Sequence[object]]) -> list[Cells]:
    return [
        pa.chunked_array([["" if cell is None else str(cell) for cell in column]], pa.string())
        for column in zip(*rows, strict=True)
    ]


def filled(cells: Cells) -> np.ndarray:
    return np.asarray(pc.not_equal(pc.utf8_trim_whitespace(cells), ""))


def encode(cells: Cells) -> tuple[np.ndarray, pa.Array]:
    """Each cell's position among the distinct cells, and those in order of appearance."""
    encoded = pc.dictionary_encode(cells).combine_chunks()
    return np.asarray(encoded.indices, dtype=np.intp), encoded.dictionary
