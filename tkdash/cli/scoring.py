"""score and backtest."""

import argparse
import shutil
import sys
import tempfile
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
    groups, rows = _groups(options), []
    # On one machine a table is read once for all models. A cluster has workers to spare.
    teams = [[model] for model in options.models] if options.scheduler else [options.models]
    with pool(options.scheduler) as executor:
        running = [
            (
                name,
                team,
                executor.submit(
                    tasks.backtest,
                    [path.resolve() for path in team],
                    exports,
                    options.fault,
                    options.fault_tag,
                ),
            )
            for name, exports in groups
            for team in teams
        ]
        for name, team, future in running:
            with naming(name):
                results, lines = future.result()
            for line in lines * (team is teams[0]):
                say(f"{name}: {line}" if name else line)
            export = {"Export": name} if name else {}
            rows += [
                export | {"Model": str(path)} | row for path, row in zip(team, results, strict=True)
            ]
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
                for line in future.result():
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
