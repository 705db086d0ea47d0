"""Lines of text with more or fewer cells than the table has columns."""

import io
import re
from bisect import bisect
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tkdash.errors import InputError
from tkdash.historian.bounds import check_cells
from tkdash.historian.sheets import Cells, Source

_MOST_JUDGED, _RARE, _NEIGHBOURS = 2000, 0.1, 3


def mark_cut_off(source: Source, ragged: dict[int, list[str]], regular: int, width: int) -> None:
    """A short last line without a line end stopped in mid-cell, so its last number is not whole."""
    last = ragged.get(regular + len(ragged) - 1, [])
    with source.path.open("rb") as file:
        file.seek(-1, io.SEEK_END)
        if 1 < len(last) < width and file.read() not in b"\r\n\0":
            last[-1] = "(cut off at the end of the file)"


def refuse_missing_cells(ragged: dict[int, list[str]], width: int) -> None:
    for row, cells in ragged.items():
        if 1 < len(cells) < width and re.match(r"[-+.]?\d", cells[0]):
            raise InputError(
                f"Line {row + 1} has {len(cells)} of {width} cells, and spaces do not show "
                "which are missing. Export the table with commas or tabs."
            )


def with_ragged_rows(table: pa.Table, ragged: dict[int, list[str]]) -> list[Cells]:
    """Every line as a row, padded where short, so that row numbers are line numbers."""
    if not ragged:
        return list(table.columns)
    height = len(table) + len(ragged)
    check_cells(height, max(map(len, ragged.values())), "One line is far longer than the others.")
    # Titles are the usual case, and need no copy of the table.
    last = max(ragged) + 1
    cut = last - len(ragged)
    regular = np.ones(last, dtype=bool)
    regular[list(ragged)] = False
    order = np.where(regular, regular.cumsum(), cut + (~regular).cumsum()) - 1
    blank, columns = pa.chunked_array([pa.repeat("", len(table))]), []
    for column, extra in zip_longest(table.columns, zip_longest(*ragged.values(), fillvalue="")):
        column = blank if column is None else column
        top = pa.chunked_array([*column[:cut].chunks, extra or [""] * len(ragged)], pa.string())
        columns.append(pa.chunked_array([*pc.take(top, order).chunks, *column[cut:].chunks]))
    return columns


def mark_shifted(table: pa.Table, ragged: dict[int, list[str]]) -> None:
    """A short line may lack a cell in its middle, which puts the rest under the wrong tags.

    Its numbers stand if they plainly belong where they are, or if many lines leave out their end.
    """
    width, lines = table.num_columns, sorted(ragged)
    short = [line for line in lines if 1 < len(ragged[line]) < width and line > bisect(lines, line)]
    if len(short) > min(_MOST_JUDGED, max(_RARE * len(table), 1)):
        return
    for line in short:
        cells, before = ragged[line], line + 1 - bisect(lines, line)
        near = table[max(before - _NEIGHBOURS, 0) : before + _NEIGHBOURS].to_pydict().values()
        usual, own = np.array([_numbers(column) for column in near]), _numbers(cells)
        lacking = width - len(cells)
        if np.isnan(own).all() or np.isnan(usual[-lacking:]).all():
            continue
        misfit, shifted = (
            np.fmin.reduce(np.abs(usual[at : at + len(own)] - own[:, None]), axis=1)
            for at in (0, lacking)
        )
        # From where on the cells could have moved left. Those before that are where they belong.
        for at in np.flatnonzero(~np.isnan(own)).tolist():
            if np.nansum(shifted[at:]) <= 2 * np.nansum(misfit[at:]):
                cells[at:] = ["(in a line that lacks a cell)"] * (len(cells) - at)
                break


def refuse_open_quotation(source: Source, columns: list[Cells], separator: str, width: int) -> None:
    """A quotation mark that is not closed takes the lines after it into its cell."""
    has_quotes, lines, last = False, 0, b""
    with source.path.open("rb") as file:
        while block := file.read(2**20):
            has_quotes, last = has_quotes or b'"' in block, block[-1:]
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
    if not (has_quotes and columns) or lines + (last != b"\n") == len(columns[0]):
        return
    row = rf"[\r\n]([^\r\n]*{re.escape(separator)}){{{min(max(width - 2, 1), 5)}}}\W?\d"
    for column in columns:
        if (at := pc.index(pc.match_substring_regex(column, row), True).as_py()) >= 0:
            raise InputError(
                f"Line {at + 1} opens a quotation mark that it does not close, so the lines after "
                "it would be lost. Remove that mark."
            )


def _numbers(cells: list[str]) -> np.ndarray:
    plain = (cell.strip().replace(",", ".") for cell in cells)
    return np.array([float(c) if re.fullmatch(r"-?\d+\.?\d*", c) else np.nan for c in plain])
