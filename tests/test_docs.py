"""The manual's examples run."""

import io
import re
import shutil
from pathlib import Path

import pytest

from tkdash.cli import main
from tkdash.cli.options import parser
from tkdash.resources import DATA

DOCS = Path(__file__).parents[1] / "docs"


def text(page):
    return (DOCS / page).read_text("utf-8")


@pytest.fixture
def example(tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    return lambda page: "".join(re.findall(r"```\w*\n(.*?)```", text(page), re.S))


def test_the_python_example_prints_what_it_says(example, capsys):
    code = example("python.md")
    exec(code)
    assert capsys.readouterr().out.splitlines() == re.findall(r"# (.*)", code)


def test_the_command_line_examples(example, capsys):
    for line in example("command-line.md").splitlines():
        assert main(line.split()[1:]) == 0
    assert "1 of 1" in capsys.readouterr().out


def test_the_service_examples_add_a_user_and_ask_for_a_login(example, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("a long enough password\n"))
    lines = example("service.md").replace("/var/lib/tkdash", "workspace")
    commands = [line.split() for line in re.findall(r"tkdash ((?:user|serve) .*)", lines)]
    assert [main(words) for words in commands if words[0] == "user"] == [0, 0]
    assert capsys.readouterr().out == "erin: engineer\n" * 2
    servers = [parser().parse_args(words) for words in commands if words[0] == "serve"]
    assert [bool(each.login or each.proxy_header) for each in servers] == [True] * 3


@pytest.mark.parametrize("page", ["../README.md", *sorted(p.name for p in DOCS.glob("*.md"))])
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = (DOCS / page).parent / path if path else DOCS / page
        assert target.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
