"""Where a sheet's table starts, and what its columns are called."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

from tkdash.errors import InputError
from tkdash.historian.numbers import looks_numeric
from tkdash.historian.sheets import Sheet
from tkdash.historian.stamps import looks_like_clock, looks_like_stamp

_HEAD_ROWS = 100
_UNIT = re.compile(
    r"(?i)[\[(].*[\])]|-|%.{0,6}|.{0,5}[°/³²].{0,6}|deg ?[cfk]|"
    r"[kmgµ]?(pa|bar|w|wh|v|a|n|g|m|s|l|hz)[ag]?|"
    r"psi[ag]?|pp[mb]|rpm|ph|[cfkth]|min|gpm|mgd|cfm|nm|units?"
)
_UNIT_IN_NAME = re.compile(r".*\S\s*[\[(]([^\[\]()]*[^\[\]()\d][^\[\]()]*)[\])]")


class Kind(Enum):
    EMPTY = auto()
    NUMBER = auto()
    STAMP = auto()
    CLOCK = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Header:
    first_data_row: int
    names: list[str]
    """Empty where a column has no name."""
    units: list[str]
    kinds: list[Kind]
    """What each column mostly holds at the top of the table."""
    titles: int
    """The lines above the data that give neither names nor units."""


def find_header(sheet: Sheet) -> Header:
    head = [[_clean(cell) for cell in column[:_HEAD_ROWS].to_pylist()] for column in sheet.columns]
    rows = [list(row) for row in zip(*head, strict=True)]
    cell_kinds = [[_kind(cell) for cell in row] for row in rows]
    kinds = _column_kinds(cell_kinds)
    start = _first_data_row(rows, cell_kinds, kinds)

    above = [row for row in rows[:start] if any(row)]
    tags = [column for column, kind in enumerate(kinds) if kind is Kind.NUMBER]
    names, units, used = _names_and_units(above, tags, len(kinds))
    units = [
        re.sub(r"^[\[(](.*)[\])]$", r"\1", unit).strip("-") or _unit_in(name)
        for name, unit in zip(names, units, strict=True)
    ]
    return Header(start, names, units, kinds, len(above) - used)


def distinct(names: list[str]) -> list[str]:
    """Names for every column, with repeats numbered."""
    result: dict[str, None] = {}
    taken = set(names)
    for position, given in enumerate(names, 1):
        base = name = given or f"Column {position}"
        repeat = 1
        while name in result or (name != given and name in taken):
            repeat += 1
            name = f"{base} ({repeat})"
        result[name] = None
    return list(result)


def _clean(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).replace("\ufeff", "").split()).strip('"')


def _kind(cell: str) -> Kind:
    if not cell:
        return Kind.EMPTY
    if looks_like_stamp(cell):
        return Kind.STAMP
    if looks_numeric(cell):
        return Kind.NUMBER
    return Kind.CLOCK if looks_like_clock(cell) else Kind.TEXT


def _column_kinds(cell_kinds: list[list[Kind]]) -> list[Kind]:
    data = [row for row in cell_kinds if Kind.NUMBER in row]
    if not data:
        raise InputError(
            "The file holds no table of numbers. It needs a column per tag and a row per time "
            "stamp, with commas, semicolons or tabs between the columns."
        )
    kinds = []
    for column in zip(*data[len(data) // 2 :], strict=True):
        counts = Counter(kind for kind in column if kind is not Kind.EMPTY)
        kinds.append(counts.most_common(1)[0][0] if counts else Kind.EMPTY)
    return kinds


def _first_data_row(rows: list[list[str]], cell_kinds: list[list[Kind]], kinds: list[Kind]) -> int:
    tags = [column for column, kind in enumerate(kinds) if kind is Kind.NUMBER]

    def is_data(row: int) -> bool:
        if Kind.STAMP in kinds:
            return cell_kinds[row][kinds.index(Kind.STAMP)] is Kind.STAMP
        counts = Counter(cell_kinds[row][column] for column in tags)
        numbered = len(tags) > 2 and rows[row] == [str(column) for column in range(len(kinds))]
        return counts[Kind.NUMBER] >= max(counts[Kind.TEXT], 1) and not numbered

    def names_tags(row: int) -> bool:
        names = {rows[row][column] for column in tags if cell_kinds[row][column] is Kind.TEXT}
        enough = 2 if is_data(row) else 0
        return len(names) > max(0.6 * len(tags), enough) and len(set(rows[row])) > 1

    # A date or a count in a title is no data, so look below the names where there are any.
    after = next((row for row in range(len(rows) - 1) if names_tags(row)), 0)
    readings = [row for row in range(len(rows)) if is_data(row) and Kind.NUMBER in cell_kinds[row]]
    start = next((row for row in readings if row >= after), readings[0] if readings else 0)
    # The first rows may have a time stamp and nothing but bad readings.
    while start and is_data(start - 1) and not names_tags(start - 1):
        start -= 1
    return start


def _names_and_units(
    above: list[list[str]], tags: list[int], width: int
) -> tuple[list[str], list[str], int]:
    """The names, the units, and how many of the rows above the data they took."""

    def cells(row: list[str]) -> list[str]:
        return [row[column] for column in tags if row[column]]

    def is_units(row: list[str]) -> bool:
        return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells(row)) >= len(cells(row)) > 0

    blank = [""] * width
    full = [row for row in above if 2 * len(cells(row)) > len(tags)]
    if not full:
        return blank, blank, 0
    # Units stand below the names, or else just above a last row of names.
    lower = above[above.index(full[0]) + 1 :] + full[-2:-1]
    units = next((row for row in lower if is_units(row) and len(above) > 1), blank)
    candidates = [row for row in full if row is not units]
    # Tags differ from each other, and have fewer spaces than descriptions. Later rows win ties.
    names = max(
        reversed(candidates),
        key=lambda row: (
            len(set(cells(row))),
            len(tags) < 2 or 2 * sum(" " in cell for cell in cells(row)) <= len(tags),
        ),
    )
    position = above.index(names)
    used = 1 + (units is not blank)
    if len(set(cells(names))) < len(cells(names)) and position and cells(above[position - 1]):
        return _under_groups(names, above[position - 1]), units, used + 1
    # The time column's name may stand in another of the header's rows.
    others = [row for row in reversed(candidates) if row is not names]
    names = [name or (others[0][column] if others else "") for column, name in enumerate(names)]
    return names, units, used


def _under_groups(names: list[str], groups: list[str]) -> list[str]:
    """Repeated names, told apart by the merged cells above them."""
    joined, group = [], ""
    for name, cell in zip(names, groups, strict=True):
        group = cell or group
        joined.append(f"{group} {name}".strip() if name else "")
    return joined


def _unit_in(name: str) -> str:
    match = _UNIT_IN_NAME.fullmatch(name)
    return match[1] if match and _UNIT.fullmatch(match[1]) else ""
