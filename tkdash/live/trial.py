"""Trying a feed before a monitor is saved."""

import time
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from tkdash.live.assembler import CLOCK_LEEWAY
from tkdash.live.feeds import explained
from tkdash.live.readings import NEVER, Held, Readings, held_at, now
from tkdash.live.settings import MonitorSettings
from tkdash.live.setup import set_up
from tkdash.modeling.tags import loosely
from tkdash.workspace.store import Workspace

_SECONDS = 2.5


@dataclass(frozen=True)
class FeedTrial:
    settings: MonitorSettings
    """With the names that were matched, and the server's certificate."""
    offered: dict[str, str]
    unmatched: list[str]
    """Process tags that the source lacks. A quality tag may be absent."""
    latest: dict[str, tuple[float, int]]
    """Each tag's last value and its age."""
    interval: float | None
    """Between the source's readings, in seconds."""
    warning: str


def try_feed(workspace: Workspace, settings: MonitorSettings, password: str) -> FeedTrial:
    setup = set_up(workspace, settings)
    with explained(password):
        with closing(setup.open_feed(password)) as feed:
            offered, source = feed.browse(), feed.source
        names = _matched(setup.tags, settings.names, offered)
        differing = {tag: name for tag, name in names.items() if name != tag}
        settings = replace(settings, source=source, names=differing)
        unmatched = [tag for tag in setup.model.sources if names[tag] not in offered]
        if unmatched:
            return FeedTrial(settings, offered, unmatched, {}, None, "")
        with closing(set_up(workspace, settings).open_feed(password)) as feed:
            parts, since, warning, end = [], NEVER, "", time.monotonic() + _SECONDS
            while time.monotonic() < end:
                readings, more, warning = feed.read(since)
                parts.append(readings)
                since = int(readings.times.max(initial=since))
                if readings.times.size and not more:
                    break
                time.sleep(0 if more else 0.25)

    readings = Readings.joined(parts)
    if (is_due := readings.times < now() + CLOCK_LEEWAY).any():
        readings = readings.take(is_due)
    held = held_at(np.array([-NEVER]), readings, Held.nothing(len(setup.tags)))
    latest = {
        tag: (value, now() - at)
        for tag, value, at in zip(
            setup.tags, held.values[0].tolist(), held.times[0].tolist(), strict=True
        )
        if at != NEVER
    }
    intervals = np.diff(np.unique(readings.times[readings.tags == 0]))
    interval = float(np.median(intervals)) / 1000 if intervals.size else None
    return FeedTrial(settings, offered, [], latest, interval, warning)


def _matched(tags: list[str], given: dict[str, str], offered: dict[str, str]) -> dict[str, str]:
    """A name is matched to the source's name, its label or the label's end, where only one fits."""
    candidates: dict[str, set[str]] = {}
    for name, label in offered.items():
        for text in (name, label, label.rpartition(" / ")[2]):
            candidates.setdefault(loosely(text), set()).add(name)

    def match(name: str) -> str:
        fitting = candidates.get(loosely(name), set())
        return next(iter(fitting)) if name not in offered and len(fitting) == 1 else name

    return {tag: match(given.get(tag) or tag) for tag in tags}
