"""Which mode each training row was in, and what the modes are called."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.modes.discovery import find_modes
from tkdash.errors import InputError
from tkdash.modeling.tags import locate, readings
from tkdash.modeling.timeline import Period, in_periods

Label = str | int | float | bool

AUTOMATIC = "auto"
MOST_MODES = 20
SOURCE_TAG = "Data set"


def labelled_modes(frame: pd.DataFrame, tag: str) -> tuple[Codes, list[Label]]:
    """Each row's mode, or -1 where the tag is empty, and the modes' labels in sorted order."""
    column = frame.iloc[:, locate(frame.columns.tolist(), [tag])[0]]
    codes, found = pd.factorize(column, sort=True)
    if not len(found):
        raise InputError(f"The mode tag {tag!r} is empty in these rows. Choose another tag.")
    if len(found) > MOST_MODES:
        raise InputError(
            f"The mode tag {tag!r} takes {len(found):,} values, and a model can have "
            f"{MOST_MODES} modes. Split a number into ranges, or choose another tag."
        )
    return codes, [label if isinstance(label, Label) else str(label) for label in found.tolist()]


def automatic_modes(readings: Array) -> tuple[Codes, list[Label]]:
    codes = find_modes(readings)
    return codes, [f"Mode {number}" for number in range(1, np.max(codes) + 2)]


class ModeRule(Struct, frozen=True):
    source: Literal["tag", "periods", "auto"]
    tag: str = ""
    edges: list[float] = []
    """Where to split a numeric tag into ranges."""
    periods: list[tuple[str, Period]] = []
    names: dict[str, str] = {}
    """New names. Two modes given one name are merged, and a mode given none is rejected."""

    def found(self, frame: pd.DataFrame, process: Callable[[], Array]) -> pd.Categorical:
        """Each row's mode before any renaming. `process` gives the readings to search."""
        if self.source == "auto":
            codes, labels = automatic_modes(process())
        elif self.source == "periods":
            labels = list(dict.fromkeys(name for name, _ in self.periods))
            if not labels:
                raise InputError("Mark a normal period for each mode, and name its mode.")
            codes = np.full(len(frame), -1)
            for name, period in self.periods:
                codes[in_periods(frame.index, [period], [])] = labels.index(name)
        elif not self.tag:
            raise InputError("Choose the tag that tells the modes apart.")
        elif self.edges:
            return self._ranges(readings(frame, locate(frame.columns.tolist(), [self.tag]))[:, 0])
        else:
            codes, labels = labelled_modes(frame, self.tag)
        return _categorical(codes, labels)

    def named(self, found: pd.Categorical) -> pd.Categorical:
        new = [self.names.get(label, label) for label in found.categories]
        names = pd.Index(list(dict.fromkeys(filter(None, new))))
        if names.empty:
            raise InputError("Every mode is rejected. Keep at least one.")
        codes = np.append(names.get_indexer(pd.Index(new)), -1)[found.codes]
        return pd.Categorical.from_codes(codes, names)

    def _ranges(self, values: Array) -> pd.Categorical:
        edges = sorted(set(self.edges))
        between = [f"{low:.10g} to {high:.10g}" for low, high in pairwise(edges)]
        labels = [f"below {edges[0]:.10g}", *between, f"from {edges[-1]:.10g}"]
        codes = np.where(np.isnan(values), -1, np.digitize(values, edges))
        return _categorical(codes, labels).remove_unused_categories()


def _categorical(codes: Codes, labels: Sequence[object]) -> pd.Categorical:
    names: pd.CategoricalDtype[object] = pd.CategoricalDtype(list(map(str, labels)))
    return pd.Categorical.from_codes(codes, dtype=names)


def stack(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table from a table per mode, with their names in the tag `SOURCE_TAG`.

    Where their times overlap or are missing, the rows are numbered, with a gap between tables.
    """
    parts = [frame.assign(**{SOURCE_TAG: name}) for name, frame in frames.items()]
    stamped = all(isinstance(part.index, pd.DatetimeIndex) for part in parts)
    if stamped and len({str(part.index.dtype) for part in parts}) == 1:
        parts.sort(key=lambda part: part.index[0])
        stamped = all(early.index[-1] < late.index[0] for early, late in pairwise(parts))
    else:
        stamped = False
    if not stamped:
        starts = np.cumsum([0] + [len(part) + 10 for part in parts[:-1]])
        parts = [p.set_axis(at + np.arange(len(p))) for p, at in zip(parts, starts, strict=True)]
    table = pd.concat(parts)
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number").columns, "category"))
