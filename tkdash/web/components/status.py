"""The status line."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from dash import html
from dash.development.base_component import Component

from tkdash.analytics.policy import ALARMS, Verdict, alarm_weights
from tkdash.diagnosis.events import VERDICTS, Event
from tkdash.diagnosis.log import Entry, standing_at
from tkdash.diagnosis.ranking import leaders, rank_tags
from tkdash.diagnosis.rules import blind_spots, broken_rules
from tkdash.modeling.tags import listing
from tkdash.web.components.basics import icon
from tkdash.web.run import Run
from tkdash.web.vocabulary import SIGNALS, plus_minus

_SYMBOLS = {
    "normal": "check-circle",
    "transition": "arrow-left-right",
    "process": "exclamation-triangle-fill",
    "quality": "exclamation-octagon-fill",
    "unknown": "question-diamond-fill",
    "changed": "signpost-split-fill",
    "acknowledged": "signpost-split",
    "stopped": "pause-circle",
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


def status_at(run: Run, row: int, changes: Sequence[Entry], ongoing: Event | None = None) -> Status:
    """A live monitor's `ongoing` event may have begun before the run does."""
    scores, now = run.scores.iloc[row], run.axis.text(row)
    verdict, mode = str(scores["verdict"]), scores.get("mode")
    if verdict == "no_data":
        lost = f"{scores['missing']} of {len(run.model.tags)} readings are missing or frozen."
        return Status(verdict, f"No data at {now}", lost)
    if verdict == "stopped" and (running := run.model.running):
        word = "Starting up" if scores["held_by"] == "start_up" else "Stopped"
        rule = f"The plant is watched while {running.condition.replace('`', '')}"
        return Status(
            verdict,
            f"{word} at {now}",
            f"{rule}, once its start-up is over." if running.start_up else f"{rule}.",
        )

    in_mode = f" in mode “{mode}”" if len(run.model.modes) > 1 and pd.notna(mode) else ""
    if scores["alarm"]:
        headline, sentences = _alarm(run, row, in_mode, ongoing)
    elif scores.get("mode_state") == "transition":
        verdict, headline = "transition", f"Changing mode at {now}"
        sentences = [f"The plant is between known modes, near “{mode}”, so this is no alarm."]
    else:
        standing = standing_at(changes, run.times[row])
        verdict, headline, about = _standing(standing, f"Normal operation{in_mode} at {now}")
        sentences = [about, _prediction(run, row), _charts_over(run, row)]
    sentences += blind_spots(run, slice(row, row + 1))
    return Status(verdict, headline, " ".join(filter(None, sentences)))


def change_tone(standing: Sequence[Entry]) -> tuple[str, list[Entry]]:
    """A change keeps its colour until it is acknowledged, and is shown until it is accepted."""
    new = [each for each in standing if each.state == "New"]
    waiting = new + [each for each in standing if each.state in ("Acknowledged", "Shelved")]
    return "changed" if new else "acknowledged" if waiting else "normal", waiting


def _standing(standing: Sequence[Entry], otherwise: str) -> tuple[str, str, str]:
    tone, waiting = change_tone(standing)
    summaries = [each.event.summary for each in waiting or standing]
    if not waiting:
        return tone, otherwise, f"Accepted: {'; '.join(summaries[:3])}." * bool(summaries)
    headline = f"{VERDICTS['changed']} since {waiting[0].event.period[0]}: {summaries[0]}"
    also = f" Also: {'; '.join(summaries[1:3])}." * bool(summaries[1:])
    return tone, headline, f"Nothing new has happened, and the monitor watches on around it.{also}"


def _alarm(run: Run, row: int, in_mode: str, ongoing: Event | None) -> tuple[str, list[str]]:
    scores, now, event = run.scores.iloc[row], run.axis.text(row), run.event_at(row)
    start = int(run.alarms[np.searchsorted(run.alarms[:, 0], row, "right") - 1, 0])
    rows = slice(start if event is None else event.start, row + 1)
    broken = broken_rules(run, rows)
    leader, *others = ongoing.leaders if ongoing else list(broken) or leaders(rank_tags(run, rows))
    since = began = ongoing.period[0] if ongoing else run.axis.text(rows.start)
    verdict, sentences = str(scores["verdict"]), [f"Now at {now}{in_mode}."]
    if scores.get("mode_state") == "unfamiliar":
        sentences = [f"No known mode fits at {now}{in_mode and f'; it was last{in_mode}'}."]
    if verdict == "quality" and (
        first := int((run.codes("verdict")[rows] == Verdict.QUALITY).argmax())
    ):
        since = run.axis.text(rows.start + first)
        sentences.append(f"The alarm began at {began}." * (since != began))

    sentences += [f"{tag} {how}." for tag, how in list(broken.items())[:1]]
    sentences += [_prediction(run, row) * (verdict != "unknown"), _on_quality(run, verdict, rows)]
    if others:
        sentences.append(f"Look also at {' and '.join(map(run.named, others))}.")
    if not broken and scores["raised_by"] in SIGNALS:
        sentences.append(f"Raised by {SIGNALS[scores['raised_by']]}.")
    if ongoing is None and alarm_weights(run.column("health")[rows]).sum() < ALARMS.persistence:
        sentences.append("So far it is brief enough to be chance.")
    return f"{VERDICTS[verdict]} since {since}, led by {run.named(leader)}", sentences


def _on_quality(run: Run, verdict: str, alarm: slice) -> str:
    poor, chart = run.model.poorly_predicted, run.model.method.column("quality")
    if chart is None:
        return ""
    if verdict == "unknown":
        return "Too far from the training data to vouch for quality."
    if poor:
        return f"This model cannot tell whether {listing(poor)} suffers, so measure it."
    if verdict == "quality":
        return ""
    term, last = run.model.method.statistics[chart], alarm.stop - 1
    if run.column(term.name)[last] > run.column(f"{term.name}_limit")[last]:
        return f"{term.symbol} has just passed its limit; if it stays there, quality is at risk."
    if (at_risk := np.flatnonzero(run.codes("verdict")[alarm] == Verdict.QUALITY)).size:
        return f"Quality was last at risk at {run.axis.text(alarm.start + at_risk[-1])}."
    return "No sign that quality suffers."


def _prediction(run: Run, row: int) -> str:
    parts = [prediction_text(run, row, tag) for tag in run.model.quality[:2]]
    return f"Predicted: {'; '.join(parts)}." if parts else ""


def prediction_text(run: Run, row: int, tag: str) -> str:
    predicted, high = (run.column(f"{tag}_{name}")[row] for name in ("predicted", "high"))
    text = f"{tag} {plus_minus(predicted, high - predicted, run.units.get(tag, ''))}"
    if tag not in run.model.specified_quality:
        return text
    if (chance := run.column(f"{tag}_outside")[row]) > 0.5:
        return f"{text}, outside its specification"
    return text + f", with a {chance:.0%} chance of being off specification" * bool(chance > 0.05)


def _charts_over(run: Run, row: int) -> str:
    over = [
        term.symbol
        for term in run.model.method.statistics
        if run.column(term.name)[row] > run.column(f"{term.name}_limit")[row]
    ]
    return f"Over the limit, but not enough for an alarm: {', '.join(over)}." if over else ""


def so_far(run: Run, row: int) -> str:
    in_alarm = int(np.diff(np.minimum(run.alarms, row + 1), axis=1).sum())
    return f"{in_alarm:,} of {row + 1:,} rows in alarm so far."
