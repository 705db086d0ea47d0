"""What the commands share."""

import argparse
import sys
from pathlib import Path

from tkdash.errors import AmbiguityError, InputError
from tkdash.historian.choices import Choices
lazy from tkdash.historian.reader import read_chosen
lazy from tkdash.historian.report import Data


def choices(options: argparse.Namespace) -> Choices:
    return Choices(**{name: getattr(options, name) for name in Choices.__struct_fields__})


def read_data(options: argparse.Namespace, paths: list[Path]) -> Data:
    data = read_chosen(paths, choices(options))
    for line in data.report.lines():
        say(line)
    return data


def protect(output: Path | None, *inputs: Path) -> None:
    if output is not None and output.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"{output} is an input, and would be overwritten. Choose another output.")


def with_flags(error: InputError) -> str:
    """Its message, with any choice spelled as on the command line."""
    if not isinstance(error, AmbiguityError):
        return str(error)
    flag = f"--{error.option.replace('_', '-')}"
    ways = " or ".join(f"{flag} {value} ({text})" for value, text in error.choices.items())
    return f"{error.problem} Add {ways}."


def say(line: str) -> None:
    print(line, file=sys.stderr)
