"""One live monitor: a thread that reads its feed, and what it has last seen."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.analytics.policy import Verdict
from tkdash.diagnosis.events import Event
from tkdash.errors import InputError
from tkdash.live.assembler import CLOCK_LEEWAY
from tkdash.live.feeds import Feed, explained
from tkdash.live.history import History
from tkdash.live.readings import NEVER, Times, now
from tkdash.live.scorer import Scorer
from tkdash.live.setup import Setup
from tkdash.modeling.score_table import Columns
from tkdash.times import rough_duration

_log = logging.getLogger(__name__)

_SPARK_ROWS = 120
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0
_FASTEST_POLL, _SLOWEST_POLL = 0.25, 5.0
_SECONDS_TO_STOP = 3


@dataclass(frozen=True)
class Pulse:
    """Replaced as a whole, so that every viewer sees one consistent state."""

    last_row: int = NEVER
    heard: int = NEVER
    """When the last row was stored."""
    verdict: Verdict = Verdict.NO_DATA
    mode: str = ""
    health: Array = field(default_factory=lambda: np.empty(0))
    problem: str = ""
    """Why no rows can be stored."""
    warning: str = ""


class Worker:
    def __init__(
        self, setup: Setup, password: str, history: History, announce: Callable[[Event], None]
    ) -> None:
        self.setup, self.history, self.started = setup, history, now()
        self._password, self._announce = password, announce
        self._stopping, self._pause = threading.Event(), _FIRST_PAUSE
        self.pulse = Pulse()
        self._recall()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)
        if not setup.settings.paused:
            self._thread.start()

    @property
    def silence(self) -> int:
        """The age of the last row, by the source's clock or by this one, whichever is more."""
        return now() - min(self.pulse.last_row, self.pulse.heard)

    @property
    def is_stale(self) -> bool:
        return self.silence > self.setup.lengths.stale_after

    def stop(self) -> None:
        """Nothing is stored after this, even if the thread still hangs on its source."""
        with self.history.transaction():
            self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(_SECONDS_TO_STOP)

    def _keep_running(self) -> None:
        name = self.setup.settings.name
        while not self._stopping.is_set():
            try:
                with (
                    explained(self._password),
                    closing(self.setup.open_feed(self._password)) as feed,
                ):
                    self._follow(feed)
            except InputError as error:
                if str(error) != self.pulse.problem:
                    _log.warning("%s: %s", name, error)
                self.pulse = replace(self.pulse, problem=str(error))
                self._stopping.wait(self._pause)
                self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def _follow(self, feed: Feed) -> None:
        lengths, scorer = self.setup.lengths, Scorer(self.setup, self.history, self._announce)
        pause = float(np.clip(lengths.step / 3000, _FASTEST_POLL, _SLOWEST_POLL))
        since = scorer.assembler.last_row
        while not self._stopping.is_set():
            readings, more, warning = feed.read(since)
            arrived = now()
            with self.history.transaction():
                if self._stopping.is_set():
                    return
                rows = scorer.take(readings, arrived, more=more)
            if rows is not None:
                self._note(*rows)
            is_early = readings.times > arrived + CLOCK_LEEWAY
            if is_early.any() and self.is_stale:
                ahead = rough_duration((readings.times.max() - arrived) / 1000)
                warning = f"Readings are {ahead} ahead of this clock. Check the time zone."
            if warning != self.pulse.warning:
                self.pulse = replace(self.pulse, warning=warning)

            newest = int(readings.times[~is_early].max(initial=since))
            more = more and newest > since
            since = max(since, scorer.assembler.last_row, newest - (0 if more else lengths.wait))
            self._stopping.wait(0 if more else pause)

    def _note(self, times: Times, scores: Columns) -> None:
        if self.pulse.problem:
            _log.info("%s: readings are stored again", self.setup.settings.name)
        self._pause, modes = _FIRST_PAUSE, self.setup.model.modes
        code = int(scores["mode"][-1]) if len(modes) > 1 else -1
        self.pulse = Pulse(
            int(times[-1]),
            now(),
            Verdict(scores["verdict"][-1]),
            str(modes[code]) if code >= 0 else "",
            np.append(self.pulse.health, scores["health"])[-_SPARK_ROWS:],
            warning=self.pulse.warning,
        )

    def _recall(self) -> None:
        times, _, scores = self.history.arrays(self.setup.model, *self.history.latest(_SPARK_ROWS))
        if times.size:
            self._note(times, scores)
