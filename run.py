"""Set up a private environment in .venv, then run tkdash. Needs nothing but Python.

python run.py [options of tkdash serve]    start the dashboard
python run.py COMMAND ...                  any other command of tkdash
python run.py test [options of pytest]     run the tests
python run.py lint                         run ruff, mypy and the import rules
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def install(extra: str) -> None:
    """Install tkdash with one extra, unless that was done for today's pyproject.toml."""
    done = ENVIRONMENT / f"installed-{extra}"
    project = (ROOT / "pyproject.toml").read_bytes()
    if done.exists() and done.read_bytes() == project:
        return
    print("Installing into .venv. This takes a few minutes, once.", flush=True)
    venv.create(ENVIRONMENT, with_pip=True)
    call("python", "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]", folder=ROOT)
    done.write_bytes(project)


def call(program: str, *arguments: str, folder: Path | None = None) -> None:
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=folder):
        sys.exit(status)


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["test"]:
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
