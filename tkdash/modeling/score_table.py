"""The columns of the scores."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.internals import create_dataframe_from_blocks

from tkdash.analytics.evidence import Signal
from tkdash.analytics.monitor import ModeState, Scored
from tkdash.analytics.policy import Hold, Verdict, alarm_events
from tkdash.analytics.quality.prediction import chance_outside

if TYPE_CHECKING:
    from tkdash.modeling.model import Model

Columns = dict[str, NDArray[Any]]
"""With codes in place of categories."""

_CATEGORIES: dict[str, Any] = {
    name: pd.CategoricalDtype([each.name.lower() for each in kind])
    for name, kind in {
        "verdict": Verdict,
        "mode_state": ModeState,
        "raised_by": Signal,
        "held_by": Hold,
    }.items()
}

_names = lru_cache(pd.Index)


def score_columns(model: Model, scored: Scored) -> Columns:
    columns: Columns = {}
    limits = np.array([detector.limits for detector in model.monitor.detectors])
    for position, name in enumerate(model.method.names):
        columns[name] = scored.statistics[:, position]
        columns[f"{name}_limit"] = limits[scored.scored_by, position]
    columns |= {"health": scored.health, "alarm": scored.health > 1, "verdict": scored.verdict}
    if model.modes:
        columns |= {"mode": scored.mode, "mode_state": scored.mode_state}
    columns["missing"] = scored.missing
    for position, tag in enumerate(model.quality):
        predicted, margin = scored.predicted[:, position], scored.margins[:, position]
        columns[f"{tag}_predicted"] = predicted
        columns[f"{tag}_low"], columns[f"{tag}_high"] = predicted - margin, predicted + margin
        columns[f"{tag}_wild"] = scored.wild[:, position]
        if (ends := model.specified_quality.get(tag)) is not None:
            columns[f"{tag}_outside"] = chance_outside(
                predicted, margin, ends[scored.scored_by], model.settings.confidence
            )
    return columns | {
        "raised_by": scored.raised_by,
        "held_by": scored.held_by,
        "followed": scored.followed,
    }


def events_in(scores: pd.DataFrame) -> list[slice]:
    """The rows of each alarm event."""
    return alarm_events(scores["health"].to_numpy(), np.asarray(scores["raised_by"].cat.codes))


def blank_columns(model: Model, rows: int) -> Columns:
    """As for rows without data."""
    blank = model.stream().advance(np.full((1, len(model.inputs)), np.nan), pd.RangeIndex(1))
    return {name: values.repeat(rows) for name, values in score_columns(model, blank).items()}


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
    return _CATEGORIES | modes
