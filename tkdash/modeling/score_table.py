"""The columns of the scores."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.internals import create_dataframe_from_blocks

from tkdash.analytics.detector import Scored, Verdict
from tkdash.analytics.monitor import ModeState, Placed

if TYPE_CHECKING:
    from tkdash.modeling.model import Model

Columns = dict[str, NDArray[Any]]
"""With codes in place of the verdict, mode and mode state."""

_VERDICTS = pd.CategoricalDtype([verdict.name.lower() for verdict in Verdict])
_MODE_STATES = pd.CategoricalDtype([state.name.lower() for state in ModeState])

_names = lru_cache(pd.Index)


def score_columns(model: Model, scored: Scored, placed: Placed) -> Columns:
    columns: Columns = {}
    limits = np.array([detector.limits for detector in model.monitor.detectors])
    for position, name in enumerate(model.method.statistics):
        columns[name] = scored.statistics[:, position]
        columns[f"{name}_limit"] = limits[placed.scored_by, position]
    columns |= {"health": scored.health, "alarm": scored.health > 1, "verdict": scored.verdict}
    if model.modes:
        columns |= {"mode": placed.mode, "mode_state": placed.state}
    columns["missing"] = scored.missing
    for position, tag in enumerate(model.quality):
        predicted, margin = scored.predicted[:, position], scored.margins[:, position]
        columns[f"{tag}_predicted"] = predicted
        columns[f"{tag}_low"], columns[f"{tag}_high"] = predicted - margin, predicted + margin
    return columns


def blank_columns(model: Model, rows: int) -> Columns:
    """As for rows without data."""
    blank = model.stream().advance(np.full((1, len(model.tags)), np.nan), np.zeros(1))
    return {name: values.repeat(rows) for name, values in score_columns(model, *blank).items()}


def as_table(model: Model, columns: Columns, index: pd.Index) -> pd.DataFrame:
    # From blocks, which for one live row takes a fifth of the time that the constructor does.
    kinds, names = _kinds(model), _names(tuple(columns))
    blocks = [
        (
            pd.Categorical.from_codes(values, dtype=kinds[name], validate=False)
            if name in kinds
            else values[None],
            np.array([position]),
        )
        for position, (name, values) in enumerate(columns.items())
    ]
    table: pd.DataFrame = create_dataframe_from_blocks(blocks, index, names.view())
    return table


def _kinds(model: Model) -> dict[str, Any]:
    modes = {"mode": pd.CategoricalDtype(model.modes)} if model.modes else {}
    return {"verdict": _VERDICTS, "mode_state": _MODE_STATES, **modes}
