"""The commands and their options."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import msgspec
from platformdirs import user_data_path

from tkdash.analytics.settings import Settings
from tkdash.historian.choices import OPTIONS


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tkdash", description="Monitor a process and its quality.")
    parser.add_argument("--version", action="version", version=version("tkdash"))
    commands = parser.add_subparsers(required=True, metavar="command")

    serve = commands.add_parser("serve", help="start the dashboard")
    serve.set_defaults(run="serving.serve")
    serve.add_argument("--port", type=int, default=8050, help="default: 8050; 0 takes a free one")
    add = serve.add_argument
    add("--host", default="127.0.0.1", help="any other than loopback needs access control")
    add("--no-browser", action="store_true", help="do not open a browser")
    add("--public-url", default="", metavar="URL", help="the address that people type")
    add("--proxy-address", default="127.0.0.1", metavar="IP", help="default: 127.0.0.1")
    add = serve.add_mutually_exclusive_group().add_argument
    add("--login", action="store_true", help="ask for a login on loopback too")
    add("--proxy-header", default="", metavar="NAME", help="where a proxy names the user")

    user = commands.add_parser("user", help="add, remove or list accounts")
    user.set_defaults(run="serving.user")
    user.add_argument("action", choices=["add", "remove", "list"], help="add also replaces")
    user.add_argument("name", nargs="?")
    user.add_argument("--role", choices=["viewer", "engineer"], default="viewer")
    user.add_argument("--no-password", action="store_true", help="for a proxy's user")

    plant = commands.add_parser("demo-plant", help="play a simulated plant over OPC UA")
    plant.set_defaults(run="serving.demo_plant")
    plant.add_argument("--port", type=int, default=4840, help="default: 4840")

    for command in (serve, user, plant):
        command.add_argument(
            "--workspace",
            type=Path,
            default=user_data_path("tkdash", appauthor=False),
            metavar="DIR",
            help="where everything is kept (default: %(default)s)",
        )

    inspect = commands.add_parser("inspect", help="show how exports are read")
    inspect.set_defaults(run="fitting.inspect")
    _add_exports(inspect)

    fit = commands.add_parser("fit", help="fit a model of normal operation")
    fit.set_defaults(run="fitting.fit")
    _add_exports(fit)
    fit.add_argument("-o", "--output", type=Path, required=True, help="the model file to write")
    _add_recipe(fit)

    score = commands.add_parser("score", help="score an export with a model")
    score.set_defaults(run="scoring.score")
    score.add_argument("model", type=Path, help="a model file")
    _add_exports(score)
    score.add_argument(
        "-o", "--output", type=Path, help="a .csv, .xlsx or .parquet; with --each, a folder"
    )
    score.add_argument("--events", type=Path, metavar="FILE", help="write the events there too")

    report = commands.add_parser("report", help="write an HTML report on an event or a period")
    report.set_defaults(run="reporting.report")
    report.add_argument("model", type=Path, help="a model file")
    _add_exports(report)
    report.add_argument("-o", "--output", type=Path, required=True, help="the HTML file to write")
    add = report.add_mutually_exclusive_group().add_argument
    add("--event", type=int, metavar="N", help="the Nth event (default: the whole export)")
    add("--period", nargs=2, action="append", default=[], metavar=("FROM", "TO"))

    backtest = commands.add_parser("backtest", help="compare models on data with known faults")
    backtest.set_defaults(run="scoring.backtest")
    _add_exports(backtest)
    add = backtest.add_argument
    add("--models", type=Path, nargs="+", required=True, metavar="MODEL", help="model files")
    add("--fault", nargs=2, action="append", default=[], metavar=("FROM", "TO"), help="repeatable")
    add("--fault-tag", metavar="TAG", help="a tag that is 0, empty or normal outside faults")

    for command in (score, backtest):
        add = command.add_argument
        add("--each", action="store_true", help="take the exports one by one, on all cores")
        add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    return parser


def _add_exports(command: argparse.ArgumentParser) -> None:
    command.add_argument("exports", type=Path, nargs="+", metavar="export", help="files to merge")
    add = command.add_argument_group("reading the exports (all automatic by default)").add_argument
    for name, known in OPTIONS.items():
        meanings = "; ".join(f"{value!r} {meaning}" for value, meaning in known.items())
        add(f"--{name.replace('_', '-')}", choices=known, metavar="VALUE", help=meanings)
    add("--header-line", type=int, metavar="N", help="the line of the names; 0 for none")
    add("--timezone", help="the plant's zone, such as Europe/Berlin")
    add("--sheets", nargs="+", metavar="NAME", help="the sheets to read")
    add("--tag-columns", nargs="+", metavar="NAME", help="in a long table, what names the tag")
    add("--good-codes", nargs="+", metavar="CODE", help="the quality codes that mean good")
    add("--step", help="a time grid, such as 1min, or auto (default: as recorded)")
    add("--longest-gap", help="how long a reading is held on that grid")
    add("--held-tags", nargs="+", metavar="TAG", help="rarely written, but held until the next")
    add("--lab-tags", nargs="+", metavar="TAG", help="results that each stand once")


def _add_recipe(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the model").add_argument
    for field in msgspec.structs.fields(Settings):
        if get_origin(field.type) is Annotated:
            kind, about = get_args(field.type)
            name, many = f"--{field.name.replace('_', '-')}", list[str] in (kind, *get_args(kind))
            number = next((each for each in (int, float) if each in (kind, *get_args(kind))), str)
            form: dict[str, Any] = {"nargs": "+", "action": "extend"} if many else {"type": number}
            add(name, metavar=about.title, help=about.description, **form)
    for flag, name, text in (
        ("--normal", "normal", "a period to learn from (default: every row); repeatable"),
        ("--exclude", "excluded", "a period to leave out; repeatable"),
        ("--trust", "trusted", "a period to learn from though it looks like an upset"),
    ):
        add(
            flag, dest=name, nargs=2, action="append", default=[], metavar=("FROM", "TO"), help=text
        )
    add(
        "--calculate",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "FORMULA"),
        help="a tag from others; repeatable",
    )
    add("--mode", metavar="TAG", help="the tag that names each row's mode, or auto")
    add("--split-at", type=float, nargs="+", default=[], metavar="VALUE", help="ranges of that tag")
    add("--mode-per-file", action="store_true", help="take each export as one mode")
    add(
        "--spec",
        nargs=3,
        action="append",
        default=[],
        metavar=("TAG", "LOW", "HIGH"),
        help="any tag's specification; none for an open end",
    )
