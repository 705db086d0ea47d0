"""What is worth a notice: an event, a feed that goes stale, and its return."""

import logging

import pandas as pd

from tkdash.diagnosis.events import Event
from tkdash.live.channels import Notice, NoticeKind
from tkdash.live.notifications import Notifier
from tkdash.live.readings import NEVER, now
from tkdash.live.worker import Worker
from tkdash.times import moment_text
from tkdash.workspace.database import Database
from tkdash.workspace.records import Records

_log = logging.getLogger(__name__)


class News:
    def __init__(self, database: Database, notifier: Notifier, address: str) -> None:
        self._notifier, self._address = notifier, address.rstrip("/")
        self._created = Records(database, "monitor created", int)
        # The last row of each feed that is known to be stale. It is asked for every second.
        self._stored_stale = Records(database, "stale after", int)
        self._stale = self._stored_stale.all()

    def begin(self, monitor_id: str) -> None:
        self._created.put(monitor_id, now())

    def forget(self, monitor_id: str) -> None:
        self._created.delete(monitor_id)
        self._stored_stale.delete(monitor_id)

    def announce(self, monitor_id: str, name: str, event: Event) -> None:
        # What a first reading of the source's past turns up is no news.
        if event.ongoing or 1000 * event.span[1] >= (self._created.get(monitor_id) or 0):
            self._tell(monitor_id, name, "event", f"{event.kind} {event.span[0]}", event.headline)

    def look_at(self, monitor_id: str, worker: Worker) -> None:
        settings, pulse, told = worker.setup.settings, worker.pulse, self._stale.get(monitor_id)
        if settings.paused or told == pulse.last_row:
            return
        if now() - max(pulse.heard, worker.started) > worker.setup.lengths.stale_after:
            since = "yet" if pulse.last_row == NEVER else f"since {_last_row(worker)}"
            text = f"Stale: no readings {since}. {pulse.problem or pulse.warning}".strip()
            self._tell(monitor_id, settings.name, "stale", f"stale {pulse.last_row}", text)
            self._stored_stale.put(monitor_id, pulse.last_row)
            self._stale[monitor_id] = pulse.last_row
        elif told is not None and not worker.is_stale:
            text = f"Readings are back at {_last_row(worker)}."
            self._tell(monitor_id, settings.name, "back", f"back {told}", text)
            self._stored_stale.delete(monitor_id)
            del self._stale[monitor_id]

    def _tell(self, monitor_id: str, name: str, kind: NoticeKind, matter: str, text: str) -> None:
        _log.info("%s: %s", name, text)
        link = self._address and f"{self._address}/watch?live={monitor_id}"
        self._notifier.queue(Notice(f"{monitor_id} {matter}", kind, name, text, link))


def _last_row(worker: Worker) -> str:
    zone = worker.setup.settings.timing.timezone
    return moment_text(pd.Timestamp(worker.pulse.last_row, unit="ms", tz=zone))
