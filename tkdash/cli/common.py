"""What the commands share."""

import argparse
import sys
from pathlib import Path

from tkdash.errors import InputError
from tkdash.historian.choices import Choices
from tkdash.historian.reader import read_chosen
from tkdash.historian.report import Data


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


def say(line: str) -> None:
    print(line, file=sys.stderr)
