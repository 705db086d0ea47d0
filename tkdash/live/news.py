"""What is worth a notice: an event, a feed that goes stale, its return, and a refit."""

import logging

import numpy as np

from tkdash.diagnosis.events import Event
from tkdash.live.channels import Notice, NoticeKind
from tkdash.live.notifications import Notifier
from tkdash.live.readings import NEVER, as_index, now
from tkdash.live.worker import Worker
from tkdash.times import moment_text
from tkdash.workspace.database import Database
from tkdash.workspace.records import Records

_log = logging.getLogger(__name__)


class News:
    def __init__(self, database: Database, notifier: Notifier, address: str) -> None:
        self._notifier, self._address = notifier, address.rstrip("/")
        self._created = Records(database, "monitor created", int)
        self._stale = Records(database, "stale after", int)
        """The last row of each feed that has been reported as stale."""

    def begin(self, monitor_id: str) -> None:
        self._created.put(monitor_id, now())

    def forget(self, monitor_id: str) -> None:
        self._created.delete(monitor_id)
        self._stale.delete(monitor_id)

    def announce(self, monitor_id: str, name: str, event: Event) -> None:
        _log.info("%s: %s", name, event.headline)
        matter = f"{event.kind} {event.span[0]}"
        # What a first reading of the source's past turns up is no news.
        if event.ongoing or 1000 * event.span[1] >= (self._created.get(monitor_id) or 0):
            self._tell(monitor_id, name, "event", matter, event.headline)

    def offer_refit(self, monitor_id: str, name: str, candidate: str) -> None:
        text = (
            "A refit is ready. Compare it under Drift and versions, and adopt it if it is better."
        )
        self._tell(monitor_id, name, "refit", f"refit {candidate}", text)

    def look_at(self, workers: dict[str, Worker]) -> None:
        told = self._stale.all()
        for monitor_id, worker in workers.items():
            self._look_at(monitor_id, worker, told.get(monitor_id))

    def _look_at(self, monitor_id: str, worker: Worker, told: int | None) -> None:
        settings, pulse = worker.setup.settings, worker.pulse
        if settings.paused or told == pulse.last_row:
            return
        if now() - max(pulse.heard, worker.started) > worker.setup.lengths.stale_after:
            since = "yet" if pulse.last_row == NEVER else f"since {_last_row(worker)}"
            text = f"Stale: no readings {since}. {pulse.problem or pulse.warning}".strip()
            _log.warning("%s: %s", settings.name, text)
            self._tell(monitor_id, settings.name, "stale", f"stale {pulse.last_row}", text)
            self._stale.put(monitor_id, pulse.last_row)
        elif told is not None and not worker.is_stale:
            text = f"Readings are back at {_last_row(worker)}."
            _log.info("%s: %s", settings.name, text)
            self._tell(monitor_id, settings.name, "back", f"back {told}", text)
            self._stale.delete(monitor_id)

    def _tell(self, monitor_id: str, name: str, kind: NoticeKind, matter: str, text: str) -> None:
        link = self._address and f"{self._address}/watch?live={monitor_id}"
        self._notifier.queue(Notice(f"{monitor_id} {matter}", kind, name, text, link))


def _last_row(worker: Worker) -> str:
    zone = worker.setup.settings.timing.timezone
    return moment_text(as_index(np.array([worker.pulse.last_row]), zone)[0])
