"""Which mode each training row was in."""

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.modes.discovery import find_modes
from tkdash.errors import InputError
from tkdash.modeling.tags import locate

Label = str | int | float | bool

AUTOMATIC = "auto"
MOST_MODES = 20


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
