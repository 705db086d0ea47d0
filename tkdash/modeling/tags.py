"""Finding tags in a table by name."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from tkdash.analytics.arrays import Array
from tkdash.errors import InputError

ABSENT = -1


def require_table(frame: object) -> None:
    if not isinstance(frame, pd.DataFrame):
        hint = "its .frame" if hasattr(frame, "frame") else "frame.iloc[[n]] for a single row"
        raise InputError(f"Give a pandas DataFrame, not a {type(frame).__name__}: use {hint}.")


def locate(columns: Sequence[object], tags: Sequence[str], *, optional: bool = False) -> list[int]:
    """The position of each tag. Case and spacing count only where they tell columns apart."""
    names = [str(column) for column in columns]
    exact, loose = _positions(names), _positions([loosely(name) for name in names])
    found = [exact.get(tag) or loose.get(loosely(tag), []) for tag in tags]
    if optional:
        found = [positions or [ABSENT] for positions in found]
    if absent := [tag for tag, positions in zip(tags, found, strict=True) if not positions]:
        close = get_close_matches(absent[0], sorted(set(names) - set(tags)), n=1)
        hint = f"The nearest name is {close[0]!r}." if close else "Check the column names."
        raise InputError(f"The data has no tag {listing(absent)}. {hint}")
    if repeated := [tag for tag, positions in zip(tags, found, strict=True) if len(positions) > 1]:
        raise InputError(f"More than one column is named {listing(repeated)}. Rename the others.")
    return [positions[0] for positions in found]


def readings(frame: pd.DataFrame, positions: Sequence[int]) -> Array:
    """The columns as numbers, with NaN for text, infinities and an ABSENT column."""
    if ABSENT in positions:
        values, there = (
            np.full((len(positions), len(frame)), np.nan).T,
            np.not_equal(positions, ABSENT),
        )
        values[:, there] = readings(frame, [at for at in positions if at != ABSENT])
        return values
    is_all = len(positions) == frame.shape[1] and list(positions) == list(range(len(positions)))
    columns = frame if is_all else frame.take(list(positions), axis=1)
    try:
        values = columns.to_numpy(dtype=np.float64)
    except TypeError, ValueError:
        values = columns.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def listing(names: Sequence[str], most: int = 5) -> str:
    shown = ", ".join(repr(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def described(tag: str, descriptions: Mapping[str, str]) -> str:
    """As a sentence or a list names it."""
    return f"{tag} ({descriptions[tag]})" if descriptions.get(tag) else tag


def loosely(name: str) -> str:
    return " ".join(name.casefold().split())


def _positions(names: list[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(names):
        positions.setdefault(name, []).append(position)
    return positions
