"""score and backtest."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd

from tkdash.batch import tasks
from tkdash.batch.pool import pool
from tkdash.cli.common import choices, protect, say, with_flags
from tkdash.errors import InputError
from tkdash.historian.header import distinct
from tkdash.modeling.tags import listing


def score(options: argparse.Namespace) -> None:
    if options.output is not None:
        return _score_into(options.output, options)
    if options.each or options.scheduler:
        raise InputError("With --each or --scheduler, say where the scores go with -o.")
    # Through a file, so that an error half way prints no half table.
    with tempfile.TemporaryDirectory() as folder:
        _score_into(path := Path(folder, "scores.csv"), options)
        with path.open("rb") as file:
            return shutil.copyfileobj(file, sys.stdout.buffer)


def backtest(options: argparse.Namespace) -> None:
    # On one machine a table is read once for all models. A cluster has workers to spare.
    teams = [[model] for model in options.models] if options.scheduler else [options.models]
    running, rows, failed = [], [], list[str]()
    with pool(options.scheduler) as executor:
        for (name, exports), team in product(_groups(options), teams):
            models = [path.resolve() for path in team]
            task = partial(tasks.backtest, models, exports, options.fault, options.fault_tag)
            running.append((name, team, executor.submit(task)))
        for name, team, future in running:
            with _carrying_on(name, failed):
                results, lines = future.result()
                if team is teams[0]:
                    _say_about(name, lines)
                export = {"Export": name} if name else {}
                for path, result in zip(team, results, strict=True):
                    rows.append(export | {"Model": str(path)} | result)
    if rows:
        print(pd.DataFrame(rows).to_string(index=False))
    _require_none(failed)


def _score_into(output: Path, options: argparse.Namespace) -> None:
    groups, outputs, events = _groups(options), [output], options.events
    if options.each:
        if events:
            raise InputError("--events takes one table, so it does not go with --each.")
        try:
            output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"With --each, {output} must be a folder: {error.strerror}.") from None
        stems = distinct([path.stem.lower() for path in options.exports])
        outputs = [output / f"{stem}.scores.csv" for stem in stems]
    for path in outputs:
        protect(path, *options.exports, options.model)
    protect(events, *options.exports, options.model, output)

    running, failed = [], list[str]()
    with pool(options.scheduler) as executor:
        model, events = options.model.resolve(), events and events.resolve()
        for (name, exports), path in zip(groups, outputs, strict=True):
            task = partial(tasks.score, model, exports, path.resolve(), events)
            running.append((name, path, executor.submit(task)))
        for name, path, future in running:
            with _carrying_on(name, failed):
                _say_about(name, future.result() + [f"Saved {path}."] * options.each)
    _require_none(failed)


@contextmanager
def _carrying_on(name: str, failed: list[str]) -> Iterator[None]:
    """With --each, a bad export does not stop the others."""
    try:
        yield
    except InputError as error:
        if not name:
            raise
        _say_about(name, [with_flags(error)])
        failed.append(name)


def _require_none(failed: list[str]) -> None:
    if failed:
        raise InputError(f"There is no result for {listing(list(dict.fromkeys(failed)))}.")


def _say_about(name: str, lines: list[str]) -> None:
    for line in lines:
        say(f"{name}: {line}" if name else line)


def _groups(options: argparse.Namespace) -> list[tuple[str, tasks.Exports]]:
    """All exports as one table without a name or, with --each, one by one."""
    named = (
        [(str(path), [path]) for path in options.exports]
        if options.each
        else [("", options.exports)]
    )
    return [
        (name, tasks.Exports([path.resolve() for path in paths], choices(options)))
        for name, paths in named
    ]
