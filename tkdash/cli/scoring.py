"""score and backtest."""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd

from tkdash.batch import tasks
from tkdash.batch.pool import pool
from tkdash.cli.common import choices, protect, say
from tkdash.errors import InputError
from tkdash.historian.formats import naming
from tkdash.historian.header import distinct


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
    running, rows = [], []
    with pool(options.scheduler) as executor:
        for (name, exports), team in product(_groups(options), teams):
            models = [path.resolve() for path in team]
            task = partial(tasks.backtest, models, exports, options.fault, options.fault_tag)
            running.append((name, team, executor.submit(task)))
        for name, team, future in running:
            with naming(name):
                results, lines = future.result()
            if team is teams[0]:
                _say_about(name, lines)
            export = {"Export": name} if name else {}
            for path, result in zip(team, results, strict=True):
                rows.append(export | {"Model": str(path)} | result)
    print(pd.DataFrame(rows).to_string(index=False))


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

    with pool(options.scheduler) as executor:
        model, events = options.model.resolve(), events and events.resolve()
        running = [
            (name, executor.submit(tasks.score, model, exports, path.resolve(), events))
            for (name, exports), path in zip(groups, outputs, strict=True)
        ]
        for name, future in running:
            with naming(name):
                _say_about(name, future.result())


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
