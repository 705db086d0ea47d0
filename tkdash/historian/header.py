"""Where a sheet's table starts, and what its columns are called."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from tkdash.errors import NoTableError
from tkdash.historian.numbers import is_no_reading, looks_numeric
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
    descriptions: list[str]
    kinds: list[Kind]
    """What each column mostly holds at the top of the table."""
    names_line: int
    """Counted from 1; 0 where there are no names."""
    titles: int
    """The lines above the data that give neither names nor units."""


def find_header(sheet: Sheet, names_line: int | None) -> Header:
    """`names_line` gives the line of the names, or 0 for none, where the user has said."""
    rows = [[clean(cell) for cell in row] for row in sheet.head(_HEAD_ROWS)]
    cell_kinds = [[_kind(cell) for cell in row] for row in rows]
    skipped = names_line or 0
    kinds = _column_kinds(cell_kinds[skipped:])
    start = skipped + _first_data_row(rows[skipped:], cell_kinds[skipped:], kinds)

    # A Campbell logger's first line describes the logger.
    above = [row for row in rows[:start] if any(row) and not re.fullmatch(r"TO[AB]\d", row[0])]
    tags = [column for column, kind in enumerate(kinds) if kind is Kind.NUMBER]
    texts = [column for column, kind in enumerate(kinds) if kind is Kind.TEXT]
    heading = _heading(above, tags or texts, len(kinds))
    if names_line is not None:
        names = rows[names_line - 1] if names_line else [""] * len(kinds)
        heading = heading._replace(names=names, row=names)
    units = [
        re.sub(r"^[\[(](.*)[\])]$", r"\1", unit).strip("-") or _unit_in(name)
        for name, unit in zip(heading.names, heading.units, strict=True)
    ]
    line = next((number for number, row in enumerate(rows, 1) if row is heading.row), 0)
    described = _descriptions([row for row in above if row is not heading.row], heading, tags)
    titles = max(len(above) - heading.rows_used - any(described), 0)
    return Header(start, heading.names, units, described, kinds, line, titles)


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


def is_unit(cell: str) -> bool:
    return _UNIT.fullmatch(cell) is not None


def clean(cell: str) -> str:
    return " ".join(re.sub("[\0\ufeff]", "", unicodedata.normalize("NFC", cell)).split()).strip('"')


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
    if not data and len(stamped := [row for row in cell_kinds if row[0] is Kind.STAMP]) > 1:
        data = stamped  # a tag of states
    if not data:
        raise NoTableError(
            "The file holds no table of numbers. Check the export's period and tags, and that "
            "it has commas, semicolons, tabs or spaces between its columns."
        )
    kinds = []
    for column in zip(*data, strict=True):
        # Away from the header where possible; a short column has cells only near it.
        cells = [kind for kind in column if kind is not Kind.EMPTY]
        counts = Counter(cells[len(cells) // 3 :])
        kinds.append(counts.most_common(1)[0][0] if counts else Kind.EMPTY)
    return kinds


def _first_data_row(rows: list[list[str]], cell_kinds: list[list[Kind]], kinds: list[Kind]) -> int:
    tags = [column for column, kind in enumerate(kinds) if kind is Kind.NUMBER]

    def is_data(row: int) -> bool:
        if Kind.STAMP in kinds:
            return cell_kinds[row][kinds.index(Kind.STAMP)] is Kind.STAMP
        counts = Counter(cell_kinds[row][column] for column in tags)
        numbered = len(tags) > 2 and rows[row] == [str(column) for column in range(len(kinds))]
        cells = {rows[row][column] for column in tags}
        if row and len(cells) == 1 and is_no_reading(cells.pop()):
            return True
        return counts[Kind.NUMBER] >= max(counts[Kind.TEXT], 1) and not numbered

    def names_tags(row: int) -> bool:
        names = {rows[row][column] for column in tags if cell_kinds[row][column] is Kind.TEXT}
        enough = 2 if is_data(row) else 0
        return len(names) > max(0.6 * len(tags), enough) and len(set(rows[row])) > 1

    # A date or a count in a title is no data, so look below the names where there are any.
    after = next((row for row in range(len(rows) - 1) if names_tags(row)), 0)
    readings = [row for row in range(len(rows)) if is_data(row) and Kind.NUMBER in cell_kinds[row]]
    readings = readings or [row for row in range(len(rows)) if is_data(row)]
    start = next((row for row in readings if row >= after), readings[0] if readings else 0)
    # The first rows may have a time stamp and nothing but bad readings.
    while start and is_data(start - 1) and not names_tags(start - 1):
        start -= 1
    return start


class _Heading(NamedTuple):
    names: list[str]
    units: list[str]
    row: list[str]
    """The row that the names come from."""
    rows_used: int


def _heading(above: list[list[str]], tags: list[int], width: int) -> _Heading:
    def cells(row: list[str]) -> list[str]:
        return [row[column] for column in tags if row[column] and not looks_like_stamp(row[column])]

    def is_units(row: list[str]) -> bool:
        return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells(row)) >= len(cells(row)) > 0

    def rank(row: list[str]) -> tuple[bool, bool, int, bool]:
        """Tags are no limits or paths, all differ, and have fewer spaces than descriptions."""
        spaced = sum(" " in cell for cell in cells(row))
        is_path = cells(row)[0].startswith("\\\\")
        return (
            not all(map(looks_numeric, cells(row))),
            not is_path,
            len(set(cells(row))),
            len(tags) < 2 or 2 * spaced <= len(tags),
        )

    blank = [""] * width
    spread = [row for row in above if any(row[1:]) or width == 1]
    full = [row for row in spread if 2 * len(cells(row)) >= len(tags) > 0]
    if not full:
        listed = ((names, row) for row in reversed(above) if (names := _listed(row, tags, width)))
        names, row = next(listed, (blank, blank))
        return _Heading(names, blank, row, int(row is not blank))
    # Units stand below the names, or else just above a last row of names.
    lower = above[above.index(full[0]) + 1 :] + full[-2:-1]
    units = next((row for row in lower if is_units(row)), blank)
    row = max(reversed([row for row in full if row is not units]), key=rank)
    position, used = above.index(row), 1 + (units is not blank)
    groups = above[position - 1] if position else blank
    is_grouped = sum(map(bool, groups)) > 1 and not any(map(looks_like_stamp, groups))
    if len(set(cells(row))) < len(cells(row)) and is_grouped:
        return _Heading(_under_groups(row, groups), units, row, used + 1)
    # The time column's name may stand in another of the header's rows.
    other = next(
        (other for other in reversed(full) if other is not row and other is not units), blank
    )
    names = [name or (other[column] * (column not in tags)) for column, name in enumerate(row)]
    return _Heading(names, units, row, used)


def _descriptions(rows: list[list[str]], heading: _Heading, tags: list[int]) -> list[str]:
    """Of the header's other rows, the one with most words that tell the tags apart."""

    def words(row: list[str]) -> int:
        cells = {row[at] for at in tags if _kind(row[at]) is Kind.TEXT and "\\" not in row[at]}
        cells = {cell for cell in cells if not _UNIT.fullmatch(cell) and len(cell) > 3}
        is_own = row is not heading.units and not any(
            row[at] and row[at] in heading.names[at] for at in tags
        )
        return is_own * (2 * len(cells) > max(len(tags), 2)) * sum(map(len, cells))

    best = max(rows, key=words, default=None)
    return best if best and words(best) else [""] * len(heading.names)


def _listed(row: list[str], tags: list[int], width: int) -> list[str]:
    """Names over the time columns, or in one cell: in brackets, or with spaces between."""
    if tags[1:] and all(at and row[at - 1] and not row[at] for at in tags):
        return ["", *row[:-1]]
    text = " ".join(filter(None, row))
    if brackets := re.search(r"\((.+,.+)\)", text):
        names = [name.strip() for name in brackets[1].split(",")]
    else:
        names = re.sub(r"(?i)^(date|datum) (time|zeit|heure)\b", "time", text).split()
        # A title can have as many words by chance.
        if len(tags) < width and not re.match(r"(?i)time|date|zeit|datum|t$", names[0]):
            return []
    return names if len(names) == width else []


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
