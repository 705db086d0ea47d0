"""The tasks. Each takes paths, so that it runs the same here and on another machine."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tkdash.diagnosis.events import find_events
from tkdash.diagnosis.log import log_entries, log_table
from tkdash.diagnosis.record import Record
from tkdash.errors import InputError
from tkdash.files import replacing
from tkdash.historian.bounds import MOST_BYTES
from tkdash.historian.choices import Choices
from tkdash.historian.pieces import can_stream, read_in_pieces
from tkdash.historian.reader import read_chosen
from tkdash.historian.report import Report
from tkdash.modeling.backtest import judge, labelled_rows, rows_in_faults
from tkdash.modeling.export import csv_pieces, is_excel, save, with_time
from tkdash.modeling.model import load
from tkdash.modeling.timeline import Period


@dataclass(frozen=True)
class Exports:
    """Files that are merged into one table."""

    paths: list[Path]
    choices: Choices

    def through[Result](
        self, work: Callable[[Iterator[pd.DataFrame]], Result], *, whole: bool = False
    ) -> tuple[Result, list[str]]:
        """What `work` makes of the table's pieces, and what reading them assumed."""
        path, *others = self.paths
        if not (whole or others) and can_stream(path, self.choices):
            try:
                report = Report()
                return work(_alike(read_in_pieces(path, self.choices, report))), report.lines()
            except InputError:
                # The whole may settle what a piece cannot, such as the order of rows or dates.
                if path.stat().st_size > MOST_BYTES:
                    raise
        data = read_chosen(self.paths, self.choices)
        return work(iter([data.frame])), data.report.lines()


def score(model_path: Path, exports: Exports, output: Path, events: Path | None) -> list[str]:
    """Write the scores, and any events. Gives the lines to tell the user."""
    model = load(model_path)

    def streamed(pieces: Iterator[pd.DataFrame]) -> list[int]:
        stream, counts = model.stream(), np.zeros(2, dtype=int)
        with replacing(output) as draft, draft.open("wb") as file:
            for number, scores in enumerate(map(stream.score, pieces)):
                file.writelines(csv_pieces(with_time(scores), header=not number))
                counts += scores["alarm"].sum(), len(scores)
        return list(counts)

    def at_once(pieces: Iterator[pd.DataFrame]) -> list[int]:
        scores = model.score(frame := next(pieces))
        save(with_time(scores), output)
        if events:
            found = find_events(Record(model, frame, scores, {}))
            save(log_table(log_entries(found, [], [])[::-1]), events)
        return [int(scores["alarm"].sum()), len(scores)]

    whole = bool(events) or is_excel(output)
    (alarms, rows), lines = exports.through(at_once if whole else streamed, whole=whole)
    return [*lines, f"{alarms:,} of {rows:,} rows are in alarm."]


def backtest(
    model_paths: list[Path], exports: Exports, faults: list[Period], tag: str | None
) -> tuple[list[dict[str, str]], list[str]]:
    """A row of results for each model, and the lines to tell the user."""
    models = [load(path) for path in model_paths]

    def judged(pieces: Iterator[pd.DataFrame]) -> list[dict[str, str]]:
        streams, kept = [model.stream() for model in models], []
        for piece in pieces:
            healths = [stream.score(piece)["health"].to_numpy() for stream in streams]
            table = pd.DataFrame(dict(enumerate(healths)), piece.index)
            kept.append(table.assign(marked=labelled_rows(piece, tag)))
        table = pd.concat(kept)
        faulty = rows_in_faults(table.index, faults) | table.pop("marked").to_numpy()
        return [judge(health, faulty) for _, health in table.items()]

    return exports.through(judged)


def _alike(pieces: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Each with all the columns seen so far."""
    columns: dict[str, None] = {}
    for piece in pieces:
        columns |= dict.fromkeys(piece.columns)
        yield piece.reindex(columns=list(columns))
