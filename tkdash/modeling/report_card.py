"""Whether a model is fit for use, judged on time that comes after its training rows."""

from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from tkdash.analytics.arrays import chunks, stretches
from tkdash.analytics.sensitivity import smallest_shifts
from tkdash.errors import InputError
from tkdash.modeling.model import Model
from tkdash.modeling.recipe import Recipe
from tkdash.modeling.tags import locate, readings
from tkdash.modeling.timeline import in_periods
from tkdash.progress import Progress, part_of, silent

POOR_Q2 = 0.3
"""Below this, a model's word on quality deserves a warning."""
LASTING_ROWS = 3
"""A shorter alarm may well be the 1% of normal rows that pass a limit."""

_EARLIER_SHARE = 0.5
_ROWS_PER_TAG = 10
_MOST_TRIED_TAGS = 200
_WEEK = 7 * 86_400
_HEADLINES = {
    "fit": "Fit for use",
    "care": "Use with care",
    "unfit": "Not fit for use yet",
}


class ReportCard(Struct, frozen=True):
    grade: Literal["fit", "care", "unfit"]
    advice: list[str]
    later_rows: int
    false_alarms: float | None
    """The share of the later rows that a fit on the earlier rows flags."""
    events: float | None
    """Lasting false alarms a week, or in 1,000 rows without time stamps."""
    events_per: str
    later_q2: dict[str, float]
    predicts_poorly: bool
    shifts: dict[str, tuple[float, float] | None]
    """The smallest lasting shift of each tag that is seen: in its unit, and in deviations."""

    @property
    def headline(self) -> str:
        if self.false_alarms is None:
            return f"{_HEADLINES[self.grade]}: too few rows to test it on later time"
        caveat = ", but quality is predicted poorly" * self.predicts_poorly
        return (
            f"{_HEADLINES[self.grade]}: {self.false_alarms:.1%} false alarms on later time{caveat}"
        )

    def __str__(self) -> str:
        return "\n".join([f"{self.headline}.", *self.advice])


def report_card(
    model: Model, recipe: Recipe, frame: pd.DataFrame, progress: Progress = silent
) -> ReportCard:
    """`model` is what `recipe` gave on `frame`. It is fitted again on each mode's first half."""
    table, mode = recipe.training_table(frame)
    groups = table.groupby(np.zeros(len(table)) if mode is None else table[mode].to_numpy())
    is_earlier = (
        groups.cumcount() < _EARLIER_SHARE * groups[table.columns[0]].transform("size")
    ).to_numpy()
    later = table[~is_earlier & in_periods(table.index, [], model.suspect)]
    stamped, advice = isinstance(frame.index, pd.DatetimeIndex), []
    false_alarms = events = None
    later_q2: dict[str, float] = {}
    try:
        trial = recipe.fit_table(table[is_earlier], mode, part_of(progress, 0, 2))
    except InputError:
        advice.append("Mark a longer normal period, so that its last part can serve as a test.")
    else:
        scores = trial.score(later)
        alarm, rows = scores["alarm"].to_numpy(), max(int(scores["health"].count()), 1)
        lasting = np.sum(np.diff(stretches(alarm), axis=1) >= LASTING_ROWS)
        false_alarms = float(alarm.sum() / rows)
        events = float(lasting / rows * (_WEEK / model.pace.usual if stamped else 1000))
        later_q2 = _later_q2(trial, later, scores)
        if false_alarms > _tolerated(model):
            advice.append(_drift_advice(trial, later, alarm))

    if model.rows < _ROWS_PER_TAG * len(model.tags) * max(len(model.modes), 1):
        advice.append(
            f"There are under {_ROWS_PER_TAG} rows per tag. Add rows, or choose fewer tags."
        )
    poor = [tag for tag, q2 in model.q2.items() if min(q2, later_q2.get(tag, 1)) < POOR_Q2]
    advice += [
        f"{tag} is predicted poorly, so trust its measurement over the verdict. "
        "Check the lab delay, or add the tags that drive it."
        for tag in poor
    ]
    grade: Literal["fit", "care", "unfit"] = "care"
    if false_alarms is not None and false_alarms <= _tolerated(model):
        grade = "fit"
    elif false_alarms is not None and false_alarms > 3 * _tolerated(model):
        grade = "unfit"
    shifts = _shifts(model, table, part_of(progress, 1, 2))
    per = "a week" if stamped else "in 1,000 rows"
    return ReportCard(
        grade, advice, len(later), false_alarms, events, per, later_q2, bool(poor), shifts
    )


def _tolerated(model: Model) -> float:
    """The share that the confidence allows, and room for chance in a short test."""
    return 1 - model.settings.confidence + 0.03


def _drift_advice(trial: Model, later: pd.DataFrame, alarm: np.ndarray) -> str:
    counts = pd.Series(0, trial.tags)
    for chunk in list(chunks(len(later), size=5000))[-10:]:
        leaders = trial.contributions(later[chunk])[alarm[chunk]].fillna(0).idxmax(axis=1)
        counts = counts.add(leaders.value_counts(), fill_value=0)
    tags = ", ".join(counts.index[counts >= counts.max() / 3][:3])
    return (
        f"The later rows differ from the earlier, above all in {tags}. If that is normal, train on "
        "a longer period or give it a mode of its own; if a tag only drifts, leave it out."
    )


def _later_q2(trial: Model, later: pd.DataFrame, scores: pd.DataFrame) -> dict[str, float]:
    q2 = {}
    measured = readings(later, locate(later.columns.tolist(), trial.quality))
    modes = trial.mode_codes(scores)
    for position, tag in enumerate(trial.quality):
        values, predicted = measured[:, position], scores[f"{tag}_predicted"].to_numpy()
        usual = np.array([each.quality.scaling.mean[position] for each in trial.monitor.detectors])
        both = ~np.isnan(values + predicted)
        # Lab results lie at other times than the rows that predict them.
        if not trial.matches_lab and (spread := np.sum((values - usual[modes])[both] ** 2)):
            q2[tag] = float(1 - np.sum((values - predicted)[both] ** 2) / spread)
    return q2


def _shifts(
    model: Model, table: pd.DataFrame, progress: Progress
) -> dict[str, tuple[float, float] | None]:
    """In the mode that has the most rows."""
    code = int(np.argmax([assessment.rows for assessment in model.assessments]))
    sample = table if len(table) <= 20_000 or model.modes else table[-20_000:]
    scores, detector = model.score(sample), model.monitor.detectors[code]
    calm = scores["verdict"] == "normal"
    if model.modes:
        calm &= (scores["mode"].cat.codes == code) & (scores["mode_state"] == "known")
    tried = np.arange(0, len(model.tags), -(-len(model.tags) // _MOST_TRIED_TAGS))
    sizes = smallest_shifts(detector, model.readings(sample), calm.to_numpy(), tried, progress)
    return {
        model.tags[at]: None if np.isinf(size) else (float(size * scale), float(size))
        for at, size, scale in zip(tried, sizes, detector.scaling.scale[tried], strict=True)
    }
