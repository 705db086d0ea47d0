"""How long work reports its progress."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the share done and the current step. It may raise to stop the work."""


def silent(share: float, step: str) -> None:
    """Ignore progress."""
