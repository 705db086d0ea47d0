"""The status line."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from tkdash.analytics.bursts import ALARMS, alarm_weights
from tkdash.diagnosis.events import VERDICTS, Event
from tkdash.diagnosis.ranking import leaders, rank_tags
from tkdash.modeling.report_card import POOR_Q2
from tkdash.web.components.basics import icon
from tkdash.web.run import Run
from tkdash.web.vocabulary import statistics

_SYMBOLS = {
    "normal": "check-circle",
    "transition": "arrow-left-right",
    "process": "exclamation-triangle-fill",
    "quality": "exclamation-octagon-fill",
    "unknown": "question-diamond-fill",
    "no_data": "slash-circle",
    "stale": "wifi-off",
}


class Status(NamedTuple):
    verdict: str
    headline: str
    detail: str


def status_line(status: Status) -> Component:
    headline, detail = status.headline, status.detail
    text = html.Div([html.H1(headline, title=headline), html.P(detail, title=detail)])
    return html.Div([icon(_SYMBOLS[status.verdict]), text], className=f"status {status.verdict}")


def status_at(run: Run, row: int, ongoing: Event | None = None) -> Status:
    """A live monitor's `ongoing` event may have begun before the run does."""
    scores, now = run.scores.iloc[row], run.axis.text(row)
    verdict, missing, tags = str(scores["verdict"]), scores["missing"], len(run.model.tags)
    if verdict == "no_data":
        return Status(
            verdict, f"No data at {now}", f"{missing} of {tags} readings are missing or stuck."
        )

    mode, state = scores.get("mode"), scores.get("mode_state")
    in_mode = f" in mode “{mode}”" if len(run.model.modes) > 1 and pd.notna(mode) else ""
    if state == "transition":
        verdict, headline = "transition", f"Changing to mode “{mode}” at {now}"
        sentences = ["The plant is on its way between known modes, so this is no alarm."]
    elif verdict == "normal":
        headline, sentences = f"Normal operation{in_mode} at {now}", [_charts_over(run, row)]
    else:
        event = run.event_at(row)
        start = int(run.alarms[np.searchsorted(run.alarms[:, 0], row, "right") - 1, 0])
        start = start if event is None else event.start
        leader, *others = leaders(rank_tags(run, slice(start, row + 1)))
        since = run.axis.text(start)
        if ongoing is not None:
            since, (leader, *others) = ongoing.period[0], ongoing.leaders
        headline = f"{VERDICTS[verdict]} since {since}, led by {leader}"
        where = f"Now at {now}{in_mode}."
        if state == "unfamiliar":
            where = f"No known mode fits at {now}{in_mode and f'; it was last{in_mode}'}."
        sentences = [where, _on_quality(run, verdict, slice(start, row + 1))]
        if others:
            sentences.append(f"Look also at {' and '.join(others)}.")
        weight = alarm_weights(run.column("health")[start : row + 1]).sum()
        if ongoing is None and weight < ALARMS.persistence:
            sentences.append("So far it is brief enough to be chance.")
    sentences.insert(int(verdict != "normal"), _prediction(run, row) * (verdict != "unknown"))
    if missing:
        absent = np.isnan(run.readings(slice(row, row + 1))[0])
        more = f" and {missing - 1} more" if missing > 1 else ""
        sentences.append(
            f"Missing or stuck, and estimated: {run.model.tags[absent.argmax()]}{more}."
        )
    return Status(verdict, headline, " ".join(filter(None, sentences)))


def _on_quality(run: Run, verdict: str, alarm: slice) -> str:
    q2 = run.model.q2
    if not q2:
        return ""
    if verdict == "unknown":
        return "Too far from the training data to vouch for quality."
    if min(q2.values()) < POOR_Q2:
        return "This model predicts quality poorly, so measure it."
    if verdict == "quality":
        return ""
    at_risk = np.flatnonzero(run.scores["verdict"].iloc[alarm] == "quality")
    if at_risk.size:
        return f"Quality was last at risk at {run.axis.text(alarm.start + at_risk[-1])}."
    return "No sign that quality suffers."


def _prediction(run: Run, row: int) -> str:
    parts = []
    for position, tag in enumerate(run.model.quality[:2]):
        predicted, high = (run.column(f"{tag}_{name}")[row] for name in ("predicted", "high"))
        digits = max(1 - int(np.floor(np.log10(high - predicted or 1))), 0)
        text = (
            f"{tag} {predicted:.{digits}f} ± {high - predicted:.{digits}f} {run.units.get(tag, '')}"
        )
        lowest, highest = run.specification(position, row)
        parts.append(
            text.strip() + ", outside its specification" * (not lowest <= predicted <= highest)
        )
    return f"Predicted: {'; '.join(parts)}." if parts else ""


def _charts_over(run: Run, row: int) -> str:
    over = [
        term.symbol
        for name, term in statistics(run.model).items()
        if run.column(name)[row] > run.column(f"{name}_limit")[row]
    ]
    return f"Over the limit, but not enough for an alarm: {', '.join(over)}." if over else ""


def so_far(run: Run, row: int) -> str:
    in_alarm = int(np.diff(np.minimum(run.alarms, row + 1), axis=1).sum())
    return f"{in_alarm:,} of {row + 1:,} rows in alarm so far."
