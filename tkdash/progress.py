"""How long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the share done and the current step. It may raise to stop the work."""


def silent(share: float, step: str) -> None:
    """Ignore progress."""


def part_of(progress: Progress, position: int, parts: int) -> Progress:
    """The progress of one of several equal parts of the work."""
    return lambda share, step: progress((position + share) / parts, step)
