"""A live monitor's history, as the pages look at it."""

from functools import cache, partial

from tkdash.diagnosis.events import Event
from tkdash.diagnosis.record import Span
from tkdash.live.history import MOST_ROWS
from tkdash.live.scorer import LEAD_IN_ROWS
from tkdash.live.worker import Worker
from tkdash.web.run import Run
from tkdash.web.subject import Subject


def live_subject(monitor_id: str, worker: Worker) -> Subject:
    setup, run = worker.setup, cache(partial(live_run, worker))
    name, query, logbook = setup.settings.name, {"live": monitor_id}, setup.workspace.logbook
    events = worker.history.events

    def changes() -> list[Event]:
        return [event for event in events() if event.parts]

    return Subject(monitor_id, name, setup.version, "watch", query, run, events, changes, logbook)


def live_run(worker: Worker, span: Span | None, rows: int = MOST_ROWS) -> Run:
    """A span with its surroundings, or else the latest `rows`."""
    setup, history = worker.setup, worker.history
    first, last = history.latest(1 if span else rows)
    if span is not None:
        first, last = (round(1000 * min(max(end, 0), last / 1000 + 1)) for end in span)
        margin = min((last - first) // 8, 1000 * setup.lengths.step) + 30 * setup.lengths.step
        first, last = history.latest(LEAD_IN_ROWS, first - margin)[0], last + margin
    tables = history.load(setup.model, setup.settings.timing.timezone, first, last)
    details = setup.workspace.models.get(setup.version.id).details
    return Run(setup.model, *tables, details.units, (), details.descriptions)
