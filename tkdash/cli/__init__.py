"""The command line."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from tkdash.cli.common import say, with_flags
from tkdash.cli.options import parser
from tkdash.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot carry every tag name
    options = parser().parse_args(arguments)
    try:
        # Only the command that is run gets imported, as Dash alone takes a while.
        module, _, command = options.run.partition(".")
        getattr(import_module(f"{__name__}.{module}"), command)(options)
    except InputError as error:
        say(f"tkdash: {with_flags(error)}")
        return 1
    except KeyboardInterrupt, BrokenPipeError:
        return 130
    return 0
