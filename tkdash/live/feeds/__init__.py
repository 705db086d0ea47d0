"""The kinds of feed. Each is a module with a function `connect`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from urllib.parse import quote

from tkdash.errors import InputError, missing_package
from tkdash.live.feeds.interface import Feed, Wanted
from tkdash.live.settings import Source
from tkdash.workspace.store import Workspace

__all__ = ["Feed", "explained", "open_feed"]

_PLAINLY: dict[type, str] = {
    ConnectionRefusedError: "nothing answers at that address",
    TimeoutError: "the server did not answer in time",
}


def open_feed(source: Source, wanted: Wanted, password: str, workspace: Workspace) -> Feed:
    try:
        module = import_module(f"{__name__}.{source.__struct_config__.tag}")
        feed: Feed = module.connect(source, wanted, password, workspace)
    except ModuleNotFoundError as error:
        raise missing_package(error, "This feed") from None
    return feed


@contextmanager
def explained(password: str) -> Iterator[None]:
    """Whatever a driver raises becomes one line for the user, without the password."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "orig", None) or error  # SQLAlchemy adds the whole statement
        text = " ".join(_PLAINLY.get(type(cause), str(cause)).split()) or type(cause).__name__
        for secret in filter(None, {password, quote(password, safe="")}):
            text = text.replace(secret, "***")
        text = text[:400]
        if not isinstance(error, InputError):
            logging.getLogger(__name__).debug("A feed raised %s", type(error))
            text = f"The feed failed: {text.rstrip('.')}."
        raise InputError(text) from None
