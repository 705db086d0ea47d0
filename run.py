"""Set up a private environment in .venv, then run tkdash. Needs nothing but Python.

python run.py [options of tkdash serve]    start the dashboard
python run.py COMMAND ...                  any other command of tkdash
python run.py test [options of pytest]     run the tests
python run.py lint                         run ruff, mypy and the import rules
python run.py pins                         renew pins.txt to the latest releases

This file keeps to the syntax of older Pythons, so that it can tell them what is needed.
"""

from __future__ import annotations

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = (3, 15)
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def install(extra: str) -> None:
    """Install tkdash with one extra, unless that was done for today's dependencies."""
    done = ENVIRONMENT / f"installed-{extra}"
    project = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "pins.txt"))
    if done.exists() and done.read_bytes() == project:
        return
    print("Installing into .venv. This takes a few minutes, once.", flush=True)
    pip_install("--constraint", "pins.txt", "--editable", f".[{extra}]")
    done.write_bytes(project)


def pip_install(*arguments: str) -> None:
    made_by_this_python = ENVIRONMENT / "python-{}.{}".format(*sys.version_info)
    if not made_by_this_python.exists():
        venv.create(ENVIRONMENT, clear=True, with_pip=True)
        made_by_this_python.touch()
    call("python", "-m", "pip", "install", "--quiet", *arguments, folder=ROOT)


def renew_pins() -> None:
    """One list for Linux, Windows and macOS, with every extra."""
    pip_install("--upgrade", "uv")
    options = "--quiet --upgrade --universal --all-extras --no-annotate --no-header --system-certs"
    call("uv", "pip", "compile", "pyproject.toml", "-o", "pins.txt", *options.split(), folder=ROOT)


def call(program: str, *arguments: str, folder: Path | None = None) -> None:
    status = subprocess.call([PROGRAMS / program, *arguments], cwd=folder)
    if status:
        sys.exit(status)


def main(arguments: list[str]) -> None:
    if sys.version_info < PYTHON:
        needed = "tkdash needs Python {}.{} or later, and this is {}.{}."
        sys.exit(needed.format(*PYTHON, *sys.version_info))
    if arguments == ["pins"]:
        renew_pins()
    elif arguments[:1] == ["test"]:
        install("test")
        call("python", "-m", "pytest", *arguments[1:], folder=ROOT)
    elif arguments == ["lint"]:
        install("lint")
        for check in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"]):
            call(*check, folder=ROOT)
    else:
        install("usual")
        is_command = arguments and not arguments[0].startswith("-")
        call("python", "-m", "tkdash", *(arguments if is_command else ["serve", *arguments]))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
