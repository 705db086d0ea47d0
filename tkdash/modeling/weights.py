"""The study of an SM-KPCA model's weights, on the data that it was fitted on."""

import pandas as pd

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.modes.study import Study, study
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.errors import InputError
from tkdash.modeling.model import Model
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.timeline import in_periods
from tkdash.modeling.training_set import training_set


@single_threaded_blas()
def study_weights(model: Model, recipe: Recipe, frame: pd.DataFrame) -> Study:
    if not model.method.shared:
        raise InputError(f"Only SM-KPCA has common subspaces, and this is {model.method.label}.")
    table, mode = recipe.training_table(frame)
    trained = training_set(table, model.settings, mode).modes
    marked = frame[in_periods(frame.index, recipe.faults, [])] if recipe.faults else frame[:0]
    rows, modes = standardised_by_mode(model, marked)
    return study(trained, model.settings, [rows[modes == code] for code in range(len(trained))])


def standardised_by_mode(model: Model, frame: pd.DataFrame) -> tuple[Array, Codes]:
    """Each row on the scales of its own mode, and those modes."""
    values = model.readings(frame)
    rows, modes = (
        values[:, : len(model.tags)].copy(),
        model.stream().advance(values, frame.index).scored_by,
    )
    for code, detector in enumerate(model.monitor.detectors):
        rows[modes == code] = detector.normal.rows_of(rows[modes == code])
    return rows, modes
