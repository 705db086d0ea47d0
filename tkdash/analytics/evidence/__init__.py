"""The ways to see a fault. None of them decides anything: that is left to policy.py.

Each is a frozen struct with `signals`, which name its columns, and `weigh(view, memory)`, which
gives rows x columns, scaled so that 1 is the limit.
"""

from enum import IntEnum
from typing import NamedTuple

from tkdash.analytics.arrays import Array, Mask
from tkdash.analytics.normal import Normal
from tkdash.analytics.quality.lab import Timing


class Signal(IntEnum):
    """Live histories store these numbers."""

    NONE = 0
    JUMP = 1
    MEWMA = 2
    VARIANCE = 3
    CHARTS = 4
    RELATIONS = 5
    RANGE = 6
    STEP = 7
    TREND = 8
    CONSTANT = 9
    SPECIFICATION = 10
    QUALITY = 11


class View(NamedTuple):
    """Consecutive rows of one mode."""

    normal: Normal
    inputs: Array
    """In their own units: the process tags, and then the other columns that the model reads."""
    rows: Array
    """The process tags, standardised, with missing readings estimated and context in range."""
    pairs: Array
    """[row | previous row], less what has been followed. NaN where a reading is not known."""
    statistics: Array
    """The charts, and any residual of the relations."""
    predicted: Array
    timing: Timing
    counted: Mask
    """The rows that may shape what is expected of later ones."""
    restart: Mask
    """The rows that the evidence of earlier ones does not carry over to."""
