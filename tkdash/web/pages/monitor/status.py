"""The status line."""

from typing import NamedTuple

import numpy as np

from tkdash.web.run import LASTING_ROWS, Run
from tkdash.web.vocabulary import POOR_Q2, statistics

_RECENT_ROWS = 10
_ALARMS = {
    "process": "Process fault",
    "quality": "Quality at risk",
    "unknown": "Far from normal operation",
}


class Status(NamedTuple):
    verdict: str
    headline: str
    detail: str


def status_at(run: Run, row: int) -> Status:
    scores, now = run.scores.iloc[row], run.axis.text(row)
    verdict, missing, tags = str(scores["verdict"]), scores["missing"], len(run.model.tags)
    if verdict == "no_data":
        return Status(verdict, f"No data at {now}", f"{missing} of {tags} readings are missing.")

    if verdict == "normal":
        headline, sentences = f"Normal operation at {now}", [_charts_over(run, row)]
    else:
        start = int(run.alarms[np.searchsorted(run.alarms[:, 0], row, "right") - 1, 0])
        leaders = _leading_tags(run, slice(max(start, row + 1 - _RECENT_ROWS), row + 1))
        headline = f"{_ALARMS[verdict]} since {run.axis.text(start)}, led by {leaders}"
        sentences = [f"Now at {now}.", _on_quality(run, verdict)]
        if row - start + 1 < LASTING_ROWS:
            sentences.append("So far it is brief enough to be chance.")
    if missing:
        sentences.append(f"Missing readings, estimated from the others: {missing} of {tags}.")
    return Status(verdict, headline, " ".join(filter(None, [*sentences, _so_far(run, row)])))


def _leading_tags(run: Run, rows: slice) -> str:
    shares = run.model.contributions(run.frame.iloc[rows]).mean().nlargest(2)
    return " and ".join(shares.index[shares >= shares.max() / 2])


def _on_quality(run: Run, verdict: str) -> str:
    q2 = run.model.q2
    if not q2:
        return ""
    if verdict == "unknown":
        return "This is too far from the training data to vouch for quality."
    if min(q2.values()) < POOR_Q2:
        return "This model predicts quality poorly, so check it by measurement."
    return "No sign that quality suffers." if verdict == "process" else ""


def _charts_over(run: Run, row: int) -> str:
    over = [
        term.symbol
        for name, term in statistics(run.model).items()
        if run.column(name)[row] > run.column(f"{name}_limit")[row]
    ]
    return f"Over the limit, but not enough for an alarm: {', '.join(over)}." if over else ""


def _so_far(run: Run, row: int) -> str:
    in_alarm = int(np.diff(np.minimum(run.alarms, row + 1), axis=1).sum())
    return f"Rows in alarm up to here: {in_alarm:,} of {row + 1:,} ({in_alarm / (row + 1):.1%})."
