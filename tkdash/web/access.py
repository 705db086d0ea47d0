"""Who is asking, and what they may do."""

import getpass
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from flask import g


class Visitor(NamedTuple):
    name: str
    is_engineer: bool
    known_by: Literal["computer", "login", "proxy"] = "computer"


def visitor() -> Visitor:
    """Without sharing, the person whose computer this is."""
    return g.get("visitor") or Visitor(getpass.getuser(), is_engineer=True)


def for_viewers[Handler: Callable[..., Any]](handler: Handler) -> Handler:
    """Marks a route or a callback that changes nothing. All others are for engineers alone."""
    handler.__dict__["audience"] = "viewers"
    return handler


def for_anyone[Handler: Callable[..., Any]](handler: Handler) -> Handler:
    handler.__dict__["audience"] = "anyone"
    return handler


def audience(handler: object) -> str:
    return getattr(handler, "audience", "engineers")
