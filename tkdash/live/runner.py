"""All live monitors of a workspace."""

import logging
import threading
import uuid
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from tkdash.errors import InputError
from tkdash.live.history import History
from tkdash.live.news import News
from tkdash.live.notifications import Notifier
from tkdash.live.settings import MonitorSettings, Source
from tkdash.live.setup import set_up
from tkdash.live.upkeep import prepare_refit
from tkdash.live.worker import Worker
from tkdash.workspace.records import Records
from tkdash.workspace.store import Workspace

_log = logging.getLogger(__name__)

_UPKEEP_SECONDS = 600


class Runner:
    def __init__(self, workspace: Workspace, address: str = "") -> None:
        """`address` is where people reach the dashboard, for links in notifications."""
        self._workspace = workspace
        self.saved = Records(workspace.database, "monitor", MonitorSettings)
        self._passwords = Records(workspace.database, "feed password", str)
        self.notifier = Notifier(workspace.database)
        self._news = News(workspace.database, self.notifier, address)
        self.workers: dict[str, Worker] = {}
        self.broken: dict[str, str] = {}
        """Why each monitor that has no worker could not be started."""
        self._changing, self._stopping = threading.RLock(), threading.Event()

    def start(self) -> None:
        histories = {f"{key}.sqlite" for key in self.saved.stored_keys()}
        self._workspace.set_aside(self._workspace.folder / "live", ".sqlite", histories)
        for monitor_id in self.saved.all():
            self._restart(monitor_id)
        for task in ((self._watch, 1), (self.notifier.deliver, 1), (self.keep_up, _UPKEEP_SECONDS)):
            threading.Thread(target=self._repeat, args=task, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        for monitor_id in list(self.workers):
            self._halt(monitor_id)

    def worker(self, monitor_id: str) -> Worker:
        with self._changing:
            if monitor_id not in self.workers:
                raise InputError(self.broken.get(monitor_id, "That live monitor has been deleted."))
            return self.workers[monitor_id]

    def password_for(self, monitor_id: str, source: Source) -> str:
        """The stored one, as long as it would go to the same server."""
        old = self.saved.get(monitor_id)
        same = old is not None and getattr(old.source, "url", "") == getattr(source, "url", None)
        return (self._passwords.get(monitor_id) or "") if same else ""

    def save(self, monitor_id: str, settings: MonitorSettings, password: str = "") -> str:
        """Add a monitor, where `monitor_id` is empty, or change one."""
        set_up(self._workspace, settings)
        with self._changing:
            if not monitor_id:
                self._news.begin(monitor_id := uuid.uuid4().hex[:12])
            # In this order, no crash leaves a password beside the address of another server.
            if password != self.password_for(monitor_id, settings.source) or not password:
                self._passwords.delete(monitor_id)
            self.saved.put(monitor_id, settings)
            self._passwords.put(monitor_id, password)
            self._restart(monitor_id)
        return monitor_id

    def pause(self, monitor_id: str, paused: bool) -> None:
        with self._changing:
            self.saved.put(
                monitor_id, replace(self.worker(monitor_id).setup.settings, paused=paused)
            )
            self._restart(monitor_id)

    def delete(self, monitor_id: str) -> None:
        with self._changing:
            if self.saved.get(monitor_id) is None:
                return
            self._halt(monitor_id)
            for records in (self.saved, self._passwords):
                records.delete(monitor_id)
            self._news.forget(monitor_id)
            self.broken.pop(monitor_id, None)
            for path in (self._workspace.folder / "live").glob(f"{monitor_id}.sqlite*"):
                path.unlink()

    def using(self, family: str) -> list[str]:
        return [key for key, settings in self.saved.all().items() if settings.family == family]

    def take_up_version(self, family: str) -> None:
        for monitor_id in self.using(family):
            self._restart(monitor_id)

    def keep_up(self) -> None:
        """Prepare the refits that are due, and say so."""
        for monitor_id, worker in self.workers.copy().items():
            if candidate := prepare_refit(monitor_id, worker):
                self._news.offer_refit(monitor_id, worker.setup.settings.name, candidate)

    def _restart(self, monitor_id: str) -> None:
        with self._changing:
            self._halt(monitor_id)
            if (settings := self.saved.get(monitor_id)) is None:
                return
            try:
                setup, password = set_up(self._workspace, settings), self._passwords.get(monitor_id)
                history = History(
                    self._workspace.folder / "live" / f"{monitor_id}.sqlite",
                    self._workspace.database.damage,
                )
                announce = partial(self._news.announce, monitor_id, settings.name)
                self.workers[monitor_id] = Worker(setup, password or "", history, announce)
                self.broken.pop(monitor_id, None)
            except InputError as error:
                if self.broken.get(monitor_id) != str(error):
                    _log.error("%s cannot start: %s", settings.name, error)
                self.broken[monitor_id] = str(error)

    def _halt(self, monitor_id: str) -> None:
        if worker := self.workers.pop(monitor_id, None):
            worker.stop()
            worker.history.close()

    def _watch(self) -> None:
        """From outside the workers, as one that hangs on its source cannot speak for itself."""
        for monitor_id in list(self.broken):
            self._restart(monitor_id)
        self._news.look_at(self.workers.copy())

    def _repeat(self, task: Callable[[], None], seconds: float) -> None:
        while not self._stopping.wait(seconds):
            try:
                task()
            except InputError as error:
                _log.warning("%s", error)
                self._stopping.wait(5)
            except Exception:
                _log.exception("tkdash hit a fault of its own, and carries on")
