"""What reading a file gives."""

from dataclasses import dataclass

import pandas as pd
from msgspec import Struct


class Report(Struct):
    """What was assumed, dropped and suspected."""

    assumed: list[str] = []
    dropped: list[str] = []
    text_cells: dict[str, int] = {}
    """How often each wording stood in a number column. Those readings are missing."""
    units: dict[str, str] = {}

    def lines(self) -> list[str]:
        lines = self.assumed + self.dropped
        if self.text_cells:
            common = sorted(self.text_cells.items(), key=lambda item: -item[1])
            wordings = ", ".join(f"“{text[:40]}” × {count:,}" for text, count in common[:5])
            more = f" and {len(common) - 5:,} other wordings" if len(common) > 5 else ""
            total = sum(self.text_cells.values())
            lines.append(f"Text cells read as missing: {total:,} ({wordings}{more}).")
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines())


@dataclass(frozen=True)
class Data:
    frame: pd.DataFrame
    """A column per tag and a row per time stamp. Bad readings are NaN."""
    report: Report
