"""Whether a model is fit for use, from running the real monitor on time that it has not seen."""

from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import TINY, Codes, Mask, chunks
from tkdash.errors import InputError
from tkdash.modeling.lab_checks import Checks, Errors, lab_checks
from tkdash.modeling.model import Model
from tkdash.modeling.modes import automatic_modes
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.score_table import events_in
from tkdash.modeling.sensitivity import Shift, Spoiler, smallest_shifts, spoilers
from tkdash.modeling.tags import listing
from tkdash.modeling.timeline import in_periods
from tkdash.progress import Progress, part_of, silent

Grade = Literal["fit", "care", "unfit"]

_ROWS_PER_TAG = 10
_STATE_ROWS = 20_000
_WEEK = 7 * 86_400
# The typical tag's smallest shift, in standard deviations, from which a model is dull, and blind.
_DULL, _BLIND = 4.5, 9
_HEADLINES = {"fit": "Fit for use", "care": "Use with care", "unfit": "Not fit for use yet"}


class ReportCard(Struct, frozen=True):
    grade: Grade
    advice: list[str]
    later_rows: int
    false_alarms: float | None
    """The share of the later rows that a fit on the earlier rows flags."""
    events: float | None
    """Alarm events a week, or in 1,000 rows without time stamps."""
    events_per: str
    later_q2: dict[str, float]
    predicts_poorly: bool
    shifts: dict[str, Shift]
    spoilers: list[Spoiler] = []
    errors: dict[str, Errors] = {}
    """Of each quality tag, on the later rows."""

    @property
    def typical_shift(self) -> float:
        return _typical(self.shifts)

    @property
    def headline(self) -> str:
        if self.false_alarms is None:
            return f"{_HEADLINES[self.grade]}: too few rows to test it on later time"
        caveat = ", but quality is predicted poorly" * self.predicts_poorly
        if self.typical_shift >= _DULL:
            caveat = ", but it sees only large shifts"
        return (
            f"{_HEADLINES[self.grade]}: {self.false_alarms:.1%} false alarms on later time{caveat}"
        )

    def __str__(self) -> str:
        figures = []
        if self.events is not None:
            figures = [
                f"It gives {self.events:,.1f} events {self.events_per}, "
                f"and typically sees a shift of {self.typical_shift:.2g} σ."
            ]
        figures += [
            f"{tag} is predicted with an error of {own:.3g}; the last result's is {last:.3g}."
            for tag, (own, last) in self.errors.items()
        ]
        return "\n".join([f"{self.headline}.", *figures, *self.advice, *map(str, self.spoilers)])


def report_card(
    model: Model, recipe: Recipe, frame: pd.DataFrame, progress: Progress = silent
) -> ReportCard:
    """`model` is what `recipe` gave on `frame`. It is fitted again on the first half."""
    table, mode = recipe.training_table(frame)
    is_earlier = _first_halves(model, table, mode)
    later = table[~is_earlier & in_periods(table.index, [], model.suspect)]
    stamped, advice = isinstance(frame.index, pd.DatetimeIndex), []
    false_alarms = events = None
    errors, later_q2 = dict[str, Errors](), dict[str, float]()
    try:
        trial = recipe.fit_table(table[is_earlier], mode, part_of(progress, 0, 2))
    except InputError:
        trial, later = model, table
        advice.append("Mark a longer normal period, so that its last part can serve as a test.")
    scores = trial.score(later)
    if trial is not model:
        alarm, rows = scores["alarm"].to_numpy(), max(int(scores["health"].count()), 1)
        false_alarms = float(alarm.sum() / rows)
        events = len(events_in(scores)) / rows * (_WEEK / model.pace.usual if stamped else 1000)
        for tag in trial.quality:
            if found := (checks := lab_checks(trial, later, scores, tag)).errors:
                errors[tag] = found
                later_q2[tag] = _q2(trial, trial.mode_codes(scores), tag, checks, found)
        if false_alarms > _tolerated(model):
            advice.append(_drift_advice(trial, later, alarm))

    shifts = smallest_shifts(trial, later, scores, part_of(progress, 1, 2))
    if dull := [tag for tag, shift in shifts.items() if shift is None or shift[1] >= _BLIND]:
        advice.append(f"Only gross faults are seen in {listing(dull)}. Give them a specification.")
    if model.rows < _ROWS_PER_TAG * len(model.tags) * max(len(model.modes), 1):
        advice.append(
            f"There are under {_ROWS_PER_TAG} rows per tag. Add rows, or choose fewer tags."
        )
    poor = model.poorly_predicted
    advice += [
        f"{tag} is predicted poorly, so trust its measurement over the verdict. "
        "Check the lab delay, or add the tags that drive it."
        for tag in poor
    ]
    return ReportCard(
        grade=_grade(false_alarms, _tolerated(model), _typical(shifts)),
        advice=advice,
        later_rows=0 if trial is model else len(later),
        false_alarms=false_alarms,
        events=events,
        events_per="a week" if stamped else "in 1,000 rows",
        later_q2=later_q2,
        errors=errors,
        predicts_poorly=bool(poor),
        shifts=shifts,
        spoilers=spoilers(
            model, table[in_periods(table.index, [], model.suspect + recipe.trusted)]
        ),
    )


def _grade(false_alarms: float | None, tolerated: float, shift: float) -> Grade:
    """By noise and by blindness, whichever is worse."""
    if (false_alarms or 0) > 3 * tolerated or shift >= _BLIND:
        return "unfit"
    return "care" if false_alarms is None or false_alarms > tolerated or shift >= _DULL else "fit"


def _typical(shifts: dict[str, Shift]) -> float:
    return float(np.median([shift[1] if shift else np.inf for shift in shifts.values()] or [0]))


def _tolerated(model: Model) -> float:
    """The share that the confidence allows, and room for chance in a short test."""
    return 1 - model.settings.confidence + 0.03


def _first_halves(model: Model, table: pd.DataFrame, mode: str | None) -> Mask:
    """Of each mode, and of each distinct state within one, which the whole model has seen too."""
    modes = np.zeros(len(table), dtype=np.intp) if mode is None else pd.factorize(table[mode])[0]
    earlier = np.zeros(len(table), dtype=bool)
    for code in np.unique(modes):
        rows = np.flatnonzero(modes == code)
        states = _states(model, table, rows)
        for state in np.unique(states):
            own = rows[states == state]
            earlier[own[: (len(own) + 1) // 2]] = True
    return earlier


def _states(model: Model, table: pd.DataFrame, rows: Codes) -> Codes:
    stride = 1 + len(rows) // _STATE_ROWS
    values = model.readings(table.iloc[rows[::stride]])[:, : len(model.tags)]
    return automatic_modes(values[:, ~np.isnan(values).all(axis=0)])[0].repeat(stride)[: len(rows)]


def _drift_advice(trial: Model, later: pd.DataFrame, alarm: Mask) -> str:
    counts = pd.Series(0, trial.tags)
    for chunk in list(chunks(len(later), size=5000))[-10:]:
        leaders = trial.contributions(later[chunk])[alarm[chunk]].fillna(0).idxmax(axis=1)
        counts = counts.add(leaders.value_counts(), fill_value=0)
    tags = ", ".join(counts.index[counts >= counts.max() / 3][:3])
    return (
        f"The later rows differ from the earlier, above all in {tags}. If that is normal, train on "
        "a longer period or give it a mode of its own; "
        "if they follow load or weather, make that a context tag."
    )


def _q2(trial: Model, modes: Codes, tag: str, checks: Checks, errors: Errors) -> float:
    """About each mode's mean in training."""
    means = np.array([each.quality.scaling.mean for each in trial.monitor.detectors])
    usual = means[modes[checks.rows], trial.quality.index(tag)]
    return float(
        1 - errors.predicted**2 / (np.mean((checks.results - usual)[~checks.wild] ** 2) + TINY)
    )
