"""What every feed does. None of them writes to its source."""

from typing import NamedTuple, Protocol

from tkdash.live.readings import Readings
from tkdash.live.settings import Lengths, Source

FIRST_ROWS = 300
"""How far into a source's past a new monitor looks."""


class Wanted(NamedTuple):
    names: list[str]
    """A reading's tag is its position here. The process tags come before the quality tags."""
    process_tags: int
    lengths: Lengths
    zone: str


class Batch(NamedTuple):
    readings: Readings
    more: bool = False
    """Whether a backlog is waiting."""
    warning: str = ""


class Feed(Protocol):
    @property
    def source(self) -> Source:
        """As given, with anything that connecting has settled."""

    def browse(self) -> dict[str, str]:
        """The name of each tag on offer, and its label."""

    def read(self, since: int) -> Batch:
        """What is new from that time on, which is NEVER at first. Older and repeated readings
        do no harm. After an error the feed is closed, and another one is opened."""

    def close(self) -> None: ...
