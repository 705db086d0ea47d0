"""The queue of notices. It is in the database, so a restart loses none."""

import logging
import time

import msgspec

from tkdash.errors import InputError
from tkdash.live.channels import Channels, Notice
from tkdash.workspace.database import Database
from tkdash.workspace.records import Records

_log = logging.getLogger(__name__)

_MOST_IN_A_MESSAGE = 100
_FIRST_RETRY, _LONGEST_RETRY = 2, 300
_REMEMBERED_SECONDS = 90 * 86_400


class Notifier:
    def __init__(self, database: Database) -> None:
        self._database, self._settings = database, Records(database, "channels", Channels)
        self.problems: dict[str, str] = {}
        self._retries: dict[str, tuple[float, float]] = {}
        """For a channel that has failed, when to try again, and after how long a pause."""

    @property
    def channels(self) -> Channels:
        return self._settings.get("") or Channels()

    def configure(self, channels: Channels) -> None:
        self._settings.put("", channels)
        self._retries, self.problems = {}, {}
        with self._database.transaction() as connection:
            on = msgspec.json.encode(list(channels.senders)).decode()
            off = "sent IS NULL AND channel NOT IN (SELECT value FROM json_each(?))"
            connection.execute(f"DELETE FROM outbox WHERE {off}", (on,))

    def queue(self, notice: Notice) -> None:
        """A notice that has been queued before is ignored."""
        encoded = msgspec.json.encode(notice).decode()
        rows = [(channel, notice.id, encoded) for channel in self.channels.senders]
        with self._database.transaction() as connection:
            connection.executemany("INSERT OR IGNORE INTO outbox VALUES (?, ?, ?, NULL)", rows)

    def waiting(self, channel: str) -> list[Notice]:
        query = "SELECT id, notice FROM outbox WHERE channel = ? AND sent IS NULL ORDER BY rowid"
        with self._database.transaction() as connection:
            rows = connection.execute(query, (channel,)).fetchall()
        notices = []
        for matter, notice in rows:
            with self._database.damage.passed_over(f"notice “{matter}”"):
                notices.append(msgspec.json.decode(notice, type=Notice))
        return notices

    def deliver(self) -> None:
        """On each channel that has rested long enough, send all that waits as one message."""
        channels = self.channels
        for channel, send in channels.senders.items():
            notices = self.waiting(channel)[:_MOST_IN_A_MESSAGE]
            retry_at, pause = self._retries.get(channel, (0, _FIRST_RETRY / 2))
            if not notices or time.time() < max(
                retry_at, self._last_sent(channel) + channels.pause
            ):
                continue
            # Set first, so that a failure to note the sending does not repeat it each second.
            pause = min(2 * pause, _LONGEST_RETRY)
            self._retries[channel] = (time.time() + pause, pause)
            try:
                send(notices)
            except InputError as error:
                _log.warning("%s It will be tried again.", error)
                self.problems[channel] = str(error)
            else:
                self._mark_sent(channel, notices)
                self._retries.pop(channel, None)
                self.problems.pop(channel, None)

    def _last_sent(self, channel: str) -> float:
        with self._database.transaction() as connection:
            query = "SELECT max(sent) FROM outbox WHERE channel = ?"
            return float(connection.execute(query, (channel,)).fetchone()[0] or 0)

    def _mark_sent(self, channel: str, notices: list[Notice]) -> None:
        rows = [(time.time(), channel, notice.id) for notice in notices]
        with self._database.transaction() as connection:
            connection.executemany("UPDATE outbox SET sent = ? WHERE channel = ? AND id = ?", rows)
            oldest = time.time() - _REMEMBERED_SECONDS
            connection.execute("DELETE FROM outbox WHERE sent < ?", (oldest,))
