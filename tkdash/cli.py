"""The command line."""

import argparse
import io
import sys
from collections.abc import Sequence
from getpass import getpass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from platformdirs import user_data_path

from tkdash.analytics.methods import METHODS
from tkdash.diagnosis.events import describe, find_events
from tkdash.diagnosis.inquiry import Inquiry
from tkdash.diagnosis.log import Entry, log_entries, log_table
from tkdash.diagnosis.record import Record
from tkdash.errors import AmbiguityError, InputError, missing_package
from tkdash.files import replacing
from tkdash.historian.choices import OPTIONS, Choices
from tkdash.historian.header import distinct
from tkdash.historian.reader import read
from tkdash.historian.report import Data
from tkdash.historian.summary import extent, tag_summary
from tkdash.modeling.backtest import faulty_rows, judge
from tkdash.modeling.export import csv_pieces, save, with_time
from tkdash.modeling.mode_rule import SOURCE_TAG, ModeRule, stack
from tkdash.modeling.model import load
from tkdash.modeling.modes import AUTOMATIC
from tkdash.modeling.recipe import Limit, Recipe
from tkdash.modeling.report_card import report_card
from tkdash.modeling.timeline import in_periods
from tkdash.workspace.store import Workspace


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe cannot carry every tag name
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except AmbiguityError as error:
        flag = f"--{error.option.replace('_', '-')}"
        ways = " or ".join(f"{flag} {value} ({text})" for value, text in error.choices.items())
        _say(f"tkdash: {error.problem} Add {ways}.")
        return 1
    except InputError as error:
        _say(f"tkdash: {error}")
        return 1
    except (KeyboardInterrupt, BrokenPipeError):
        return 130
    return 0


def _serve(options: argparse.Namespace) -> None:
    from tkdash.web.server import serve  # Dash takes a while to import
    from tkdash.web.sharing import Sharing

    sharing = Sharing(
        options.login, options.proxy_header, options.proxy_address, options.public_url
    )
    serve(
        options.workspace, options.host, options.port, sharing, open_browser=not options.no_browser
    )


def _user(options: argparse.Namespace) -> None:
    accounts = Workspace(options.workspace).accounts
    if options.action != "list" and not options.name:
        raise InputError(f"Say which user to {options.action}.")
    if options.action == "add":
        accounts.put(options.name, options.role, None if options.no_password else _password())
    elif options.action == "remove":
        accounts.remove(options.name)
    for name, account in accounts.records.all().items():
        print(f"{name}: {account.role}")


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("Password: ")
    if getpass("Once more: ") != password:
        raise InputError("The two passwords differ.")
    return password


def _demo_plant(options: argparse.Namespace) -> None:
    try:
        from tkdash.demos.plant import run_plant
    except ModuleNotFoundError as error:
        raise missing_package(error, "The demo plant") from None
    run_plant(options.port, Workspace(options.workspace).folder / "demo-plant")


def _fit(options: argparse.Namespace) -> None:
    _protect(options.output, *options.exports)
    options.modes = None
    options.specification = [Limit(tag, _end(low), _end(high)) for tag, low, high in options.spec]
    if options.mode_per_file:
        names = distinct([path.stem for path in options.exports])
        frames = (_read(options, [path]) for path in options.exports)
        frame = stack(dict(zip(names, frames, strict=True)))
        options.modes = ModeRule("tag", SOURCE_TAG)
    else:
        frame = _read(options, options.exports)
    if options.mode:
        source: Any = "auto" if options.mode == AUTOMATIC else "tag"
        options.modes = ModeRule(source, options.mode, options.split_at)
    given = {
        name: value for name, value in vars(options).items() if name in Recipe.__struct_fields__
    }
    recipe = Recipe(**given)
    model = recipe.fit(frame)
    model.save(options.output)
    for line in model.notes + [f"Left out {tag}: {why}." for tag, why in model.left_out.items()]:
        _say(line)
    _say(f"Saved {options.output}: {model.summary}")
    for tag, q2 in model.q2.items():
        _say(f"Q² of {tag}: {q2:.2f}")
    _say(str(report_card(model, recipe, frame)))


def _score(options: argparse.Namespace) -> None:
    _protect(options.output, *options.exports, options.model)
    _protect(options.events, *options.exports, options.model, *filter(None, [options.output]))
    model, frame = load(options.model), _read(options, options.exports)
    scores = model.score(frame)
    if options.output is None:
        sys.stdout.buffer.writelines(csv_pieces(with_time(scores)))
    else:
        save(with_time(scores), options.output)
    if options.events:
        events = find_events(Record(model, frame, scores, {}))
        save(log_table(log_entries(events, [], [])[::-1]), options.events)
    _say(f"{scores['alarm'].sum():,} of {len(scores):,} rows are in alarm.")


def _report(options: argparse.Namespace) -> None:
    from tkdash.web.report import report
    from tkdash.web.run import score_run

    _protect(options.output, *options.exports, options.model)
    data = _data(options, options.exports)
    run = score_run(load(options.model), data.frame, data.report.units)
    entries = log_entries(run.events, [], [])
    for number, each in enumerate(reversed(entries), 1):
        _say(f"{number}. {each.event.headline}")
    if options.event is None:
        rows = np.flatnonzero(in_periods(data.frame.index, options.period, []))
        if not rows.size:
            raise InputError("No row lies in that period. Check its times.")
        chosen = Entry(describe(run, "alarm", slice(rows[0], rows[-1] + 1)), [])
    elif 1 <= options.event <= len(entries):
        chosen = entries[-options.event]
    else:
        raise InputError(f"There is no event {options.event}: this data has {len(entries)}.")
    names = ", ".join(path.name for path in options.exports)
    page = report(run, Inquiry(run, chosen), entries, names, options.model.name)
    with replacing(options.output) as draft:
        draft.write_text(page, encoding="utf-8")
    _say(f"Saved {options.output}: {chosen.event.headline}")


def _backtest(options: argparse.Namespace) -> None:
    frame = _read(options, options.exports)
    faulty = faulty_rows(frame, options.fault, options.fault_tag)
    rows = [
        {"Model": str(path), **judge(load(path).score(frame), faulty)} for path in options.models
    ]
    print(pd.DataFrame(rows).to_string(index=False))


def _end(text: str) -> float | None:
    try:
        return None if text.lower() == "none" else float(text)
    except ValueError:
        raise InputError(f"A specification limit is a number or none, not {text!r}.") from None


def _inspect(options: argparse.Namespace) -> None:
    data = _data(options, options.exports)
    print(f"{extent(data.frame)}\n{data.report}".strip())
    print(tag_summary(data.frame, data.report).to_string(na_rep="", float_format="{:.6g}".format))


def _read(options: argparse.Namespace, paths: list[Path]) -> pd.DataFrame:
    data = _data(options, paths)
    for line in data.report.lines():
        _say(line)
    return data.frame


def _data(options: argparse.Namespace, paths: list[Path]) -> Data:
    return read(*paths, **{name: getattr(options, name) for name in Choices.__struct_fields__})


def _protect(output: Path | None, *inputs: Path) -> None:
    if output is not None and output.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"{output} is an input, and would be overwritten. Choose another output.")


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("tkdash", description="Monitor a process and its quality.")
    parser.add_argument("--version", action="version", version=version("tkdash"))
    commands = parser.add_subparsers(required=True, metavar="command")

    serve = commands.add_parser("serve", help="start the dashboard")
    serve.set_defaults(run=_serve)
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
    user.set_defaults(run=_user)
    user.add_argument("action", choices=["add", "remove", "list"], help="add also replaces")
    user.add_argument("name", nargs="?")
    user.add_argument("--role", choices=["viewer", "engineer"], default="viewer")
    user.add_argument("--no-password", action="store_true", help="for a proxy's user")

    plant = commands.add_parser("demo-plant", help="play a simulated plant over OPC UA")
    plant.set_defaults(run=_demo_plant)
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
    inspect.set_defaults(run=_inspect)
    _add_exports(inspect)

    fit = commands.add_parser("fit", help="fit a model of normal operation")
    fit.set_defaults(run=_fit)
    _add_exports(fit)
    fit.add_argument("-o", "--output", type=Path, required=True, help="the model file to write")
    _add_recipe(fit)

    score = commands.add_parser("score", help="score an export with a model")
    score.set_defaults(run=_score)
    score.add_argument("model", type=Path, help="a model file")
    _add_exports(score)
    score.add_argument(
        "-o", "--output", type=Path, help="a .csv or .xlsx (default: standard output)"
    )
    score.add_argument("--events", type=Path, metavar="FILE", help="write the events there too")

    report = commands.add_parser("report", help="write an HTML report on an event or a period")
    report.set_defaults(run=_report)
    report.add_argument("model", type=Path, help="a model file")
    _add_exports(report)
    report.add_argument("-o", "--output", type=Path, required=True, help="the HTML file to write")
    add = report.add_mutually_exclusive_group().add_argument
    add("--event", type=int, metavar="N", help="the Nth event (default: the whole export)")
    add("--period", nargs=2, action="append", default=[], metavar=("FROM", "TO"))

    backtest = commands.add_parser("backtest", help="compare models on data with known faults")
    backtest.set_defaults(run=_backtest)
    _add_exports(backtest)
    add = backtest.add_argument
    add("--models", type=Path, nargs="+", required=True, metavar="MODEL", help="model files")
    add("--fault", nargs=2, action="append", default=[], metavar=("FROM", "TO"), help="repeatable")
    add("--fault-tag", metavar="TAG", help="a tag that is 0, empty or normal outside faults")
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


def _add_recipe(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the model").add_argument
    add("--quality", nargs="+", action="extend", default=[], metavar="TAG", help="quality tags")
    add("--tags", nargs="+", action="extend", metavar="TAG", help="default: all other usable tags")
    for flag, name, text in (
        ("--normal", "normal", "a period to learn from (default: every row); repeatable"),
        ("--exclude", "excluded", "a period to leave out; repeatable"),
        ("--trust", "trusted", "a period to learn from though it looks like an upset"),
    ):
        add(
            flag, dest=name, nargs=2, action="append", default=[], metavar=("FROM", "TO"), help=text
        )
    add("--mode", metavar="TAG", help="the tag that names each row's mode, or auto")
    add("--split-at", type=float, nargs="+", default=[], metavar="VALUE", help="ranges of that tag")
    add("--mode-per-file", action="store_true", help="take each export as one mode")
    add("--method", type=str.lower, choices=METHODS, help="default: tkpls, smkpca or kpca")
    add("--width", type=float, metavar="C", help="kernel width (default: automatic)")
    add("--components", type=int, metavar="A", help="default: automatic")
    add("--residual-components", type=int, metavar="AR", help="default: automatic")
    add("--distance-weight", type=float, metavar="MU", help="for SM-KPCA (default: 0.5)")
    add("--similarity-threshold", type=float, metavar="EPSILON", help="default: automatic")
    add("--lab-delay", metavar="TIME", help="such as 2h (default: suggested from the data)")
    add("--lab-window", metavar="TIME", help="average the process over this long")
    add(
        "--spec",
        nargs=3,
        action="append",
        default=[],
        metavar=("TAG", "LOW", "HIGH"),
        help="a quality tag's specification; none for an open end",
    )
    add("--confidence", type=float, default=0.99, help="default: 0.99")
    add("--limits", choices=["calibrated", "formula"], default="calibrated")
