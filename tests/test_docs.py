"""The manual's examples run."""

import re
import shutil
from pathlib import Path

import pytest

from tkdash.cli import main
from tkdash.resources import DATA

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture
def example(tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    return lambda page: re.search(r"```\w*\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)[1]


def test_the_python_example_prints_what_it_says(example, capsys):
    code = example("python.md")
    exec(code)
    assert capsys.readouterr().out.splitlines() == re.findall(r"# (.*)", code)


def test_the_command_line_examples(example, capsys):
    for line in example("command-line.md").splitlines():
        assert main(line.split()[1:]) == 0
    assert "1 of 1" in capsys.readouterr().out
