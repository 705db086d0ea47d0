"""Reading an export."""

import os
from pathlib import Path

import pandas as pd

from tkdash.errors import AmbiguityError, InputError
from tkdash.historian.numbers import DECIMAL_MARKS
from tkdash.historian.ordering import in_timezone
from tkdash.historian.report import Data
from tkdash.historian.sheets import read_sheets
from tkdash.historian.stamps import DATE_ORDERS
from tkdash.historian.table import Choices, read_table
from tkdash.progress import Progress, silent


def read(
    path: str | os.PathLike[str],
    *,
    date_order: str | None = None,
    decimal: str | None = None,
    timezone: str | None = None,
    progress: Progress = silent,
) -> Data:
    """Read a CSV file or an Excel workbook that has a column per tag.

    Parameters
    ----------
    date_order
        "dmy" or "mdy", for a file whose dates can be read both ways.
    decimal
        "." or ",", for a file whose numbers can be read both ways.
    timezone
        The plant's zone, such as "Europe/Berlin". Without it, times stay as written.
    progress
        Called with the share done and the current step.
    """
    for name, value, known in (
        ("date_order", date_order, DATE_ORDERS),
        ("decimal", decimal, DECIMAL_MARKS),
    ):
        if value is not None and value not in known:
            raise InputError(f"{name} must be {' or '.join(map(repr, known))}, not {value!r}.")
    progress(0.1, "Opening the file")
    data = _largest_table(Path(path), Choices(date_order, decimal), progress)
    if timezone and isinstance(data.frame.index, pd.DatetimeIndex):
        return Data(in_timezone(data.frame, timezone), data.report)
    return data


def _largest_table(path: Path, choices: Choices, progress: Progress) -> Data:
    sheets = sorted(read_sheets(path), key=lambda sheet: -sheet.height)
    problems = []
    for sheet in sheets:
        try:
            data = read_table(sheet, choices, progress)
            if data.frame.select_dtypes("number").isna().all(axis=None):
                raise InputError("The table holds no readings. Check the export's period and tags.")
        except AmbiguityError:
            raise
        except InputError as problem:
            problems.append(problem)
            continue
        if others := [other.name for other in sheets if other is not sheet and other.height]:
            data.report.dropped.append(
                f"Only the sheet “{sheet.name}” was read, not “{'”, “'.join(others)}”."
            )
        return data
    raise problems[0] if problems else InputError("The workbook has no sheets.")
