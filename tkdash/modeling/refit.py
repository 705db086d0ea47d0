"""Training data that takes in further periods of normal operation."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tkdash.analytics.arrays import stretches
from tkdash.errors import InputError
from tkdash.modeling.model import Model
from tkdash.modeling.modes import ModeRule
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.timeline import in_periods, periods_of

_MODE_COLUMN = "Mode when learned"
_GAP_ROWS = 10


def widened(
    model: Model,
    recipe: Recipe,
    frame: pd.DataFrame,
    additions: Sequence[pd.DataFrame],
    offsets: Mapping[str, float],
) -> tuple[pd.DataFrame, Recipe]:
    """The rows that `model` learned from with the added ones, and the recipe to fit them by.

    The old rows are moved by `offsets`, or a recalibrated sensor would be learned as a noisy one.
    """
    table, mode = recipe.training_table(frame)
    old = _columns(model, table).assign(_trusted=~in_periods(table.index, [], recipe.trusted))
    for tag, offset in offsets.items():
        old[tag] += offset
    if model.modes and mode is not None:
        old[_MODE_COLUMN] = table[mode].astype(str)
    parts = [old]
    for added in additions:
        # A person has vouched for these rows, however much they look like an upset.
        new = _columns(model, added).assign(_trusted=True)
        if model.modes:
            nearest = model.stream().advance(model.readings(added), added.index).scored_by
            new[_MODE_COLUMN] = np.array(model.modes, dtype=str)[nearest]
        known = _fingerprints(model, new).isin(_fingerprints(model, pd.concat(parts)))
        parts += [new[~known]] * (not known.all())
    if len(parts) == 1:
        raise InputError("The model has learned these rows already. Mark another period.")

    joined = _joined(parts)
    trusted = periods_of(joined.index, stretches(joined.pop("_trusted").to_numpy()).tolist())
    rule = ModeRule("tag", _MODE_COLUMN) if model.modes else None
    if model.modes:
        joined[_MODE_COLUMN] = pd.Categorical(joined[_MODE_COLUMN], list(map(str, model.modes)))
    tags = [tag for tag in model.inputs if tag in model.tags or tag in model.left_out]
    emptied: dict[str, list[tuple[str, str]]] = {"normal": [], "excluded": [], "faults": []}
    return joined, replace(
        recipe,
        **emptied,
        trusted=trusted,
        modes=rule,
        tags=tags,
        quality=model.quality,
        calculated=model.calculated,
    )


def _columns(model: Model, frame: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(model.readings(frame), frame.index, model.inputs)


def _fingerprints(model: Model, table: pd.DataFrame) -> pd.Index:
    return pd.Index(pd.util.hash_pandas_object(table[model.tags], index=False))


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Each part at its own time. One from another clock, or from the same hours, goes last."""
    joined, step = parts[0], parts[0].index.to_series().diff().median()
    for part in parts[1:]:
        own, new = joined.index, part.index
        if isinstance(own, pd.DatetimeIndex) and isinstance(new, pd.DatetimeIndex):
            new = new.tz_convert(own.tz) if own.tz and new.tz else new.tz_localize(None)
            new = new.as_unit(own.unit)
        if new.dtype != own.dtype or ((own >= new[0]) & (own <= new[-1])).any():
            new = pd.Index(own.max() + step * (_GAP_ROWS + np.arange(len(part)))).astype(own.dtype)
        at = int(np.count_nonzero(own < new[0]))
        joined = pd.concat([joined.iloc[:at], part.set_axis(new), joined.iloc[at:]])
    return joined
