"""An OPC UA subscription. Servers report changes only, so rows are sampled from those."""

import asyncio
import logging
import math
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
from asyncua import Node, ua
from asyncua.sync import ThreadLoop
from msgspec.structs import replace

from tkdash.errors import InputError
from tkdash.live.feeds.interface import FIRST_ROWS, Batch, Wanted
from tkdash.live.feeds.opcua_session import log_in, variables
from tkdash.live.readings import NEVER, NONE, Held, Readings, held_at
from tkdash.live.settings import OpcUaSource
from tkdash.workspace.store import Workspace

# tkdash reports each problem once itself; asyncua would log it at every attempt.
logging.getLogger("asyncua").setLevel(logging.CRITICAL)

_PUBLISHING = 200
_IN_TRANSIT = 500
_HISTORY_ROWS = 1000
# Where no tag at all has changed for this many steps, the server has lost its plant.
_QUIET_STEPS = 3

Change = tuple[int, int, float]


class OpcUaFeed:
    def __init__(
        self, source: OpcUaSource, wanted: Wanted, password: str, workspace: Workspace
    ) -> None:
        self._wanted, self._loop = wanted, ThreadLoop()
        self._loop.daemon = True
        self._loop.start()
        try:
            login = log_in(source, password, workspace.folder / "opcua")
            self._client, fingerprint = self._loop.post(login)
        except BaseException:
            self._loop.stop()
            raise
        self.source = replace(source, certificate=fingerprint)
        self._nodes: dict[Node, int] = {}
        self._changes: deque[Change] = deque()
        self._pending, self._held = NONE, Held.nothing(len(wanted.names))
        self._sampled = self._subscribed = NEVER
        self._lost = self._has_history = False

    def browse(self) -> dict[str, str]:
        return dict(self._loop.post(variables(self._client)))

    def read(self, since: int) -> Batch:
        batch: Batch = self._loop.post(self._read(since))
        return batch

    def close(self) -> None:
        with suppress(Exception):
            self._loop.post(asyncio.wait_for(self._client.disconnect(), 2))
        self._loop.stop()

    def datachange_notification(self, node: Node, _: object, data: Any) -> None:
        self._changes.append(_change(self._nodes[node], data.monitored_item.Value))

    def status_change_notification(self, _: object) -> None:
        self._lost = True

    async def _read(self, since: int) -> Batch:
        step, clock = self._wanted.lengths.step, ua.NodeIds.Server_ServerStatus_CurrentTime
        # Asking the server for its time also proves that it is still there.
        present = _milliseconds(await self._client.get_node(clock).read_value())
        if self._lost:
            raise InputError("The server ended the subscription.")
        if self._subscribed == NEVER:
            await self._subscribe()
            first = present - FIRST_ROWS * step if since == NEVER else since
            self._subscribed = present
            self._sampled = max(first, present - self._wanted.lengths.retention)

        until, past = present - _IN_TRANSIT, []
        if self._sampled < self._subscribed:
            until = min(self._sampled + _HISTORY_ROWS * step, until)
            past = await self._history(self._sampled, until)
            self._has_history |= 2 * len({tag for _, tag, _ in past}) > self._wanted.process_tags
            if not self._has_history:
                # Without history, the first values must not be taken back into the gap.
                self._sampled, past = min(until, self._subscribed), []
        changes = past + [self._changes.popleft() for _ in range(len(self._changes))]
        if changes:
            new = Readings(*map(np.array, zip(*changes, strict=True)))
            self._pending = Readings.joined([self._pending, new])
        return Batch(self._sample(until), until < present - _IN_TRANSIT)

    def _sample(self, until: int) -> Readings:
        step = self._wanted.lengths.step
        times = step * np.arange(self._sampled // step + 1, until // step + 1)
        if not times.size:
            return NONE
        held = held_at(times, self._pending, self._held)
        self._sampled, self._held = until, Held(held.values[-1], held.times[-1])
        self._pending = self._pending.take(self._pending.times > times[-1])
        alive = times - held.times.max(axis=1) < _QUIET_STEPS * step
        table = Readings.of_table(times, held.values, range(len(self._wanted.names)))
        return table.take((alive[:, None] & (held.times != NEVER)).ravel())

    async def _subscribe(self) -> None:
        for position, name in enumerate(self._wanted.names):
            with suppress(ua.UaStringParsingError):  # a quality tag that the server lacks
                self._nodes[self._client.get_node(ua.NodeId.from_string(name))] = position
        subscription = await self._client.create_subscription(_PUBLISHING, self)
        sampling = min(self._wanted.lengths.step / 4, 1000)
        results = await subscription.subscribe_data_change_many(
            list(self._nodes), queuesize=100, sampling_interval=sampling
        )
        for position, result in zip(self._nodes.values(), results, strict=True):
            if isinstance(result, ua.UaStatusCodeError):
                self._changes.append((0, position, math.nan))

    async def _history(self, first: int, last: int) -> list[Change]:
        start, end = (datetime.fromtimestamp(at / 1000, UTC) for at in (first, last))
        found = []
        for node, position in self._nodes.items():
            with suppress(ua.UaStatusCodeError):  # it keeps no history
                values = await node.read_raw_history(start, end) if first < last else []
                known = (v for v in values if v.StatusCode.value != ua.StatusCodes.BadBoundNotFound)
                found += [_change(position, value) for value in known]
        return found


def _change(tag: int, reading: ua.DataValue) -> Change:
    """An uncertain value is as missing as a bad one."""
    # A device whose clock runs ahead of its server's would otherwise never be due.
    stamps = filter(None, [reading.SourceTimestamp, reading.ServerTimestamp])
    moment = min(stamps, default=datetime.now(UTC))
    value: Any = reading.Value.Value if reading.Value else None
    is_good = reading.StatusCode is None or reading.StatusCode.value < 2**30
    usable = is_good and isinstance(value, int | float) and math.isfinite(value)
    return _milliseconds(moment), tag, float(value) if usable else math.nan


def _milliseconds(moment: datetime) -> int:
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000)


connect = OpcUaFeed
