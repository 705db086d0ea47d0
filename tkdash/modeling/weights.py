"""The study of an SM-KPCA model's weights, on the data that it was fitted on."""

import pandas as pd

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.modes.study import Study, study
from tkdash.analytics.parallel import single_threaded_blas
from tkdash.errors import InputError
from tkdash.modeling.columns import usable_columns
from tkdash.modeling.lab_results import LabSettings
from tkdash.modeling.model import Model
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.timeline import in_periods
from tkdash.modeling.training_set import training_set


@single_threaded_blas()
def study_weights(model: Model, recipe: Recipe, frame: pd.DataFrame) -> Study:
    if not model.method.shared:
        raise InputError(f"Only SM-KPCA has common subspaces, and this is {model.method.label}.")
    table, mode = recipe.training_table(frame)
    columns = usable_columns(
        table, model.settings, recipe.quality, recipe.tags, mode, recipe.trusted
    )
    histories = training_set(table, columns, mode, model.settings, LabSettings()).histories
    marked = frame[in_periods(frame.index, recipe.faults, [])] if recipe.faults else frame[:0]
    rows, modes = standardised_by_mode(model, marked)
    return study(histories, model.settings, [rows[modes == code] for code in range(len(histories))])


def standardised_by_mode(model: Model, frame: pd.DataFrame) -> tuple[Array, Codes]:
    """Each row on the scales of its own mode, and those modes."""
    rows = model.readings(frame).copy()
    modes = model.stream().advance(rows, model.pace.times(frame.index))[1].scored_by
    for code, detector in enumerate(model.monitor.detectors):
        rows[modes == code] = detector.standardise(rows[modes == code])[1]
    return rows, modes
