"""What reading an export gives."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import pandas as pd
from msgspec import Struct

_MOST_WORDINGS = 1000


class StatusCode(Struct):
    """One value of a quality column."""

    good: bool
    readings: int


class Report(Struct):
    """What was assumed, dropped and suspected."""

    assumed: list[str] = []
    dropped: dict[str, int] = {}
    text_cells: dict[str, int] = {}
    """How often each wording stood in a number column. Those readings are missing."""
    status_codes: dict[str, StatusCode] = {}
    suspected: dict[str, str] = {}
    """Tags that look dead, constant, frozen, duplicated or absurd."""
    outage_rows: int = 0
    units: dict[str, str] = {}
    descriptions: dict[str, str] = {}
    kinds: dict[str, Literal["held", "lab"]] = {}
    """Of the tags that have fewer readings than the table has rows."""
    lines_read: dict[str, int] = {}
    """What each of the files' lines is."""
    settled: dict[str, str] = {}
    """The value that each choice took."""

    def assume(self, line: str) -> None:
        if line not in self.assumed:
            self.assumed.append(line)

    def drop(self, what: str, count: int = 1) -> None:
        if count:
            self.dropped[what] = self.dropped.get(what, 0) + int(count)

    def count_text(self, wordings: Mapping[str, int]) -> None:
        for text, count in wordings.items():
            has_room = text in self.text_cells or len(self.text_cells) < _MOST_WORDINGS
            text = text[:100] if has_room else "(other wordings)"
            self.text_cells[text] = self.text_cells.get(text, 0) + count

    def absorb(self, other: Report) -> None:
        for line in other.assumed:
            self.assume(line)
        for what, count in other.dropped.items():
            self.drop(what, count)
        for code, status in other.status_codes.items():
            self.status_codes.setdefault(
                code, StatusCode(status.good, 0)
            ).readings += status.readings
        self.count_text(other.text_cells)
        self.units = other.units | self.units
        self.descriptions = other.descriptions | self.descriptions
        self.lines_read = dict(Counter(self.lines_read) + Counter(other.lines_read))
        self.settled = other.settled | self.settled

    def lines(self) -> list[str]:
        lines = self.assumed + [f"{what}: {count:,}." for what, count in self.dropped.items()]
        if self.text_cells:
            common = Counter(self.text_cells).most_common()
            wordings = _some([f"“{text[:40]}” × {count:,}" for text, count in common])
            lines.append(
                f"Text cells read as missing: {sum(self.text_cells.values()):,} ({wordings})."
            )
        if self.status_codes:
            codes = [
                f"“{code}” is {'good' if status.good else 'bad'} (× {status.readings:,})"
                for code, status in self.status_codes.items()
            ]
            lines.append(f"Quality codes: {_some(codes)}. Bad readings are missing.")
        if self.suspected:
            tags = _some([f"{tag} ({why})" for tag, why in self.suspected.items()])
            lines.append(f"Suspect tags: {tags}.")
        if self.outage_rows:
            lines.append(
                f"Rows in which the tags read 0 at once, likely an outage: {self.outage_rows:,}."
            )
        return lines

    @property
    def account(self) -> str:
        parts = [f"{count:,} {what}" for what, count in self.lines_read.items() if count]
        return f"Lines: {', '.join(parts)}." * bool(parts)

    def __str__(self) -> str:
        return "\n".join([self.account, *self.lines()]).strip()


@dataclass(frozen=True)
class Data:
    frame: pd.DataFrame
    """A column per tag and a row per time stamp. Bad readings are NaN."""
    report: Report


def _some(items: list[str], most: int = 5) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if items[most:] else "")
