"""Lists of tags with their descriptions and units."""

from collections.abc import Iterable
from typing import NamedTuple

from tkdash.historian.bounds import MOST_COLUMNS
from tkdash.historian.header import clean, is_unit
from tkdash.historian.numbers import looks_numeric
from tkdash.historian.roles import DESCRIPTION_WORD, UNIT_WORD
from tkdash.historian.sheets import Sheet
from tkdash.historian.stamps import looks_like_stamp

_MOST_CELLS = 2_000_000
_HEAD_ROWS = 10


class TagList(NamedTuple):
    descriptions: dict[str, str]
    units: dict[str, str]


def as_tag_list(sheet: Sheet, tags: Iterable[str]) -> TagList | None:
    """What a sheet says about these tags, if it lists them one to a row."""
    if not 0 < sheet.height <= 5 * MOST_COLUMNS or sheet.height * len(sheet.columns) > _MOST_CELLS:
        return None
    head = [[clean(cell) for cell in row] for row in sheet.head(_HEAD_ROWS)]
    if (
        len(sheet.columns) < 2
        or sum(any(map(looks_like_stamp, row)) for row in head) > len(head) / 2
    ):
        return None
    known = {tag.casefold(): tag for tag in tags if not looks_numeric(tag)}
    columns = [[clean(cell) for cell in column.to_pylist()] for column in sheet.columns]
    names = max(
        columns, key=lambda column: len({cell.casefold() for cell in column} & known.keys())
    )
    rows = [row for row, cell in enumerate(names) if cell.casefold() in known]
    listed = [known[names[row].casefold()] for row in rows]
    if len(set(listed)) < max(min(2, len(known)), 0.8 * len(listed), 1):
        return None

    def words(column: list[str]) -> tuple[bool, int, int]:
        texts = {
            column[row]
            for row in rows
            if not (looks_numeric(column[row]) or looks_like_stamp(column[row]))
        }
        is_named = any(map(DESCRIPTION_WORD.search, column[: rows[0]]))
        return (
            is_named,
            sum(" " in text for text in texts),
            sum(len(text) * (not is_unit(text)) for text in texts),
        )

    def units(column: list[str]) -> float:
        is_named = any(map(UNIT_WORD.search, column[: rows[0]]))
        return is_named + sum(is_unit(column[row]) for row in rows) / len(rows)

    def by_tag(column: list[str]) -> dict[str, str]:
        return {tag: column[row] for tag, row in zip(listed, rows, strict=True) if column[row]}

    others = [column for column in columns if column is not names]
    described = max(others, key=words)
    if not words(described)[2]:
        return None
    unit = max((column for column in others if column is not described), key=units, default=None)
    return TagList(by_tag(described), by_tag(unit) if unit and units(unit) > 0.3 else {})
