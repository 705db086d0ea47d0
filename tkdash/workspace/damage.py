"""Stored rows that cannot be read. Each is named once and passed over, and stays as it is."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

_log = logging.getLogger(__name__)


class Damage:
    def __init__(self) -> None:
        self.items: list[str] = []

    @contextmanager
    def passed_over(self, item: str) -> Iterator[None]:
        """Wraps the decoding of one row."""
        try:
            yield
        except ValueError, TypeError:
            if item not in self.items:
                self.items.append(item)
                _log.error("The stored %s is damaged, and is passed over", item)


def lenient_text(stored: bytes) -> str:
    """Left to itself, SQLite fails a whole query for one cell that is not UTF-8."""
    return stored.decode(errors="replace")
