"""The mode of each row, as a band per mode."""

from dataclasses import dataclass

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.web.figures.axis import Points, TimeAxis
from tkdash.web.figures.style import FAINT, Figure, mode_color, plain, shortened

_LABEL_LETTERS = 11


@dataclass(frozen=True)
class ModeRibbon:
    title: str
    meaning: str
    labels: list[str]
    colors: list[str]
    codes: Array
    """The position of each row's label, or NaN."""

    def styles(self) -> list[Figure]:
        path = {"mode": "lines", "hoverinfo": "skip", "line": {"color": FAINT, "width": 1}}
        bands = [
            {
                "name": plain(label),
                "mode": "lines",
                "line": {"color": color, "width": min(10, 36 / len(self.labels))},
                "hovertemplate": f"{plain(label)}<extra></extra>",
            }
            for label, color in zip(self.labels, self.colors, strict=True)
        ]
        return [path | {"name": "mode"}, *bands]

    def points(self, axis: TimeAxis, rows: slice, bucket: int, *, continued: bool) -> list[Points]:
        picked, codes = axis.line(self.codes, rows, bucket)
        # Only the ends of each stretch are needed, and a NaN after it.
        differs = np.diff(codes) != 0
        ends = np.append(True, differs) | np.append(differs, True)
        picked, codes = picked[ends], codes[ends]
        bands = [
            (picked, np.where(codes == code, codes, np.nan)) for code in range(len(self.labels))
        ]
        return [(picked, codes), *bands]

    def scale(self, rows: slice, log: bool) -> Figure:
        short = [shortened(label, _LABEL_LETTERS) for label in self.labels]
        return {
            "range": [len(short) - 0.5, -0.5],
            "tickvals": list(range(len(short))),
            "ticktext": [plain(label) for label in short],
        }


def mode_colors(count: int) -> list[str]:
    return [mode_color(code) for code in range(count)]
