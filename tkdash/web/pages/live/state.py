"""A live monitor's state, in a word."""

from typing import NamedTuple

from tkdash.analytics.detector import Verdict
from tkdash.diagnosis.events import VERDICTS, Event, Kind
from tkdash.live.readings import NEVER
from tkdash.live.worker import Worker
from tkdash.times import rough_duration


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


def live_state(worker: Worker) -> LiveState:
    """Only an event colours it, as one row in a hundred passes the limit by chance."""
    pulse, event = worker.pulse, ongoing(worker)
    if interrupted := interruption(worker):
        return interrupted
    if pulse.verdict == Verdict.NO_DATA:
        return LiveState("stale", "No data", "Most readings are missing or stuck.")
    if event is None and (lost := ongoing(worker, "lost")):
        return LiveState("stale", "Reading lost", f"{lost.instrument}. The rest is normal.")
    if event is None:
        brief = "A brief alarm, so far no event." * (pulse.verdict != Verdict.NORMAL)
        return LiveState("normal", "Normal" if not brief else "Brief alarm", pulse.warning or brief)
    if pulse.verdict == Verdict.NORMAL:
        return LiveState("normal", "Clearing", event.headline)
    verdict = pulse.verdict.name.lower()
    return LiveState(verdict, VERDICTS[verdict], f"Led by {', '.join(event.leaders)}")
