"""Addresses, and moving between them without loading the app again."""

import time
from urllib.parse import urlencode

from dash import set_props

Query = dict[str, str]


def url(page: str, **query: str | None) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"/{page}?{given}" if given else f"/{page}"


def go(address: str, *, replace: bool = False) -> None:
    """From a callback, open an address. With `replace`, Back skips the current one."""
    set_props("destination", {"data": {"url": address, "replace": replace, "at": time.time()}})


def remember(address: str) -> None:
    """From a callback, make the address match a view that has already been changed."""
    set_props("destination", {"data": {"url": address, "quietly": True, "at": time.time()}})


def refresh() -> None:
    """From a callback, draw the current page again."""
    set_props("revision", {"data": time.time()})
