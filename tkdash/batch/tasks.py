"""The tasks. Each takes paths, so that it runs the same here and on another machine."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from tkdash.diagnosis.events import find_events
from tkdash.diagnosis.log import log_entries, log_table
from tkdash.diagnosis.record import Record
from tkdash.diagnosis.rules import blind_spots
from tkdash.errors import InputError
from tkdash.export import csv_pieces, is_text, save, with_time
from tkdash.files import replacing
from tkdash.historian.bounds import MOST_BYTES
from tkdash.historian.choices import Choices
from tkdash.historian.pieces import can_stream, read_in_pieces
from tkdash.historian.reader import read_chosen
from tkdash.historian.report import Report
from tkdash.modeling.backtest import JUDGED, judge, labelled_rows, rows_in_faults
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

    def streamed(pieces: Iterator[pd.DataFrame]) -> list[str]:
        stream, counts, unseen = model.stream(), Counter[str](), list[str]()
        with replacing(output) as draft, draft.open("wb") as file:
            for number, frame in enumerate(pieces):
                record = Record(model, frame, stream.score(frame), {})
                file.writelines(csv_pieces(with_time(record.scores), header=not number))
                counts += _verdicts(record)
                unseen += blind_spots(record, slice(0, record.rows))
        return _summary(counts, unseen)

    def at_once(pieces: Iterator[pd.DataFrame]) -> list[str]:
        record = Record.of(model, next(pieces))
        save(with_time(record.scores), output)
        if events:
            save(log_table(log_entries(find_events(record), [], [])[::-1]), events)
        return _summary(_verdicts(record), blind_spots(record, slice(0, record.rows)))

    whole = bool(events) or not is_text(output)
    summary, lines = exports.through(at_once if whole else streamed, whole=whole)
    return lines + summary


def backtest(
    model_paths: list[Path], exports: Exports, faults: list[Period], tag: str | None
) -> tuple[list[dict[str, str]], list[str]]:
    """A row of results for each model, and the lines to tell the user."""
    models = [load(path) for path in model_paths]

    def judged(pieces: Iterator[pd.DataFrame]) -> list[dict[str, str]]:
        streams, marked = [model.stream() for model in models], []
        kept = [list[pd.DataFrame]() for _ in models]
        for piece in pieces:
            marked.append(labelled_rows(piece, tag))
            for stream, own in zip(streams, kept, strict=True):
                own.append(stream.score(piece)[JUDGED])
        tables = [pd.concat(own) for own in kept]
        faulty = rows_in_faults(tables[0].index, faults) | np.concatenate(marked)
        return [judge(scores, faulty) for scores in tables]

    return exports.through(judged)


def _verdicts(record: Record) -> Counter[str]:
    return Counter(
        {str(name): count for name, count in record.scores["verdict"].value_counts().items()}
    )


def _summary(counts: Counter[str], unseen: list[str]) -> list[str]:
    """Rows that were not judged are never counted among those without an alarm."""
    lines, judged = (
        list(dict.fromkeys(unseen)),
        counts.total() - counts["no_data"] - counts["stopped"],
    )
    for verdict, what in {
        "no_data": "could not be judged, as most of their readings are missing or frozen",
        "stopped": "lie in a stop or a start-up",
        "changed": "show a standing change",
    }.items():
        lines += [f"{counts[verdict]:,} of {counts.total():,} rows {what}."] * bool(counts[verdict])
    alarms = judged - counts["normal"] - counts["changed"]
    return lines + [f"{alarms:,} of {judged:,} rows are in alarm."] * bool(judged)


def _alike(pieces: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Each with all the columns seen so far."""
    columns: dict[str, None] = {}
    for piece in pieces:
        columns |= dict.fromkeys(piece.columns)
        yield piece.reindex(columns=list(columns))
