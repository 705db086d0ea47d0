"""A live monitor's state, in a word."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tkdash.analytics.policy import Verdict
from tkdash.diagnosis.events import VERDICTS, Event, Kind
from tkdash.diagnosis.log import Entry, standing_at
from tkdash.live.readings import NEVER
from tkdash.live.worker import Worker
from tkdash.times import rough_duration
from tkdash.web.components.status import change_tone


class LiveState(NamedTuple):
    tone: str
    word: str
    detail: str


def ongoing(worker: Worker, kind: Kind = "alarm") -> Event | None:
    events = reversed(worker.history.events())
    return next((event for event in events if event.ongoing and event.kind == kind), None)


def age(worker: Worker) -> str:
    return "" if worker.pulse.last_row == NEVER else rough_duration(worker.silence / 1000)


def interruption(worker: Worker) -> LiveState | None:
    """Why the last row does not tell how the plant is now, if it does not."""
    pulse = worker.pulse
    last = f"The last reading is {age(worker)} old." if age(worker) else "No reading has come yet."
    if worker.setup.settings.paused:
        return LiveState("no_data", "Paused", last)
    if worker.is_stale or pulse.problem:
        word = "Stale" if age(worker) else "Not connected" if pulse.problem else "Waiting"
        return LiveState(
            "stale", word, " ".join(filter(None, [pulse.problem, pulse.warning, last]))
        )
    return None


def live_state(worker: Worker, changes: Sequence[Entry]) -> LiveState:
    """Only an event colours it, as one row in a hundred passes the limit by chance."""
    pulse, event = worker.pulse, ongoing(worker)
    verdict, is_calm = (
        pulse.verdict.name.lower(),
        pulse.verdict in (Verdict.NORMAL, Verdict.CHANGED),
    )
    if interrupted := interruption(worker):
        return interrupted
    if pulse.verdict == Verdict.STOPPED:
        return LiveState(verdict, VERDICTS[verdict], "The plant is stopped or starting up.")
    if pulse.verdict == Verdict.NO_DATA:
        return LiveState("stale", "No data", "Most readings are missing or frozen.")
    if event and not is_calm:
        return LiveState(verdict, VERDICTS[verdict], f"Led by {', '.join(event.named)}")
    if lost := ongoing(worker, "lost"):
        return LiveState("stale", "Reading lost", f"{lost.instrument}. The rest is watched.")
    tone, waiting = change_tone(standing_at(changes, math.inf))
    if waiting:
        return LiveState(tone, VERDICTS["changed"], waiting[0].event.finding)
    if event:
        return LiveState("normal", "Clearing", event.headline)
    if is_calm:
        return LiveState("normal", "Normal", pulse.warning)
    return LiveState("normal", "Brief alarm", pulse.warning or "A brief alarm, so far no event.")
