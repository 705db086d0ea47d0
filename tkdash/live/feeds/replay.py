"""A stored data set, played as if its rows came now."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tkdash.live.feeds.interface import Batch, Wanted
from tkdash.live.readings import Readings, now
from tkdash.live.settings import ReplaySource
from tkdash.modeling.tags import readings
from tkdash.workspace.store import Workspace

_PAST_ROWS = 60
_ROWS_AT_ONCE = 5000


@dataclass(frozen=True)
class ReplayFeed:
    source: ReplaySource
    wanted: Wanted
    frame: pd.DataFrame

    def browse(self) -> dict[str, str]:
        return {tag: tag for tag in self.frame.columns}

    def read(self, since: int) -> Batch:
        start, step = self.source.start, self.wanted.lengths.step
        first, end = max((since - start) // step, 0), (now() - start) // step + 1
        rows = np.arange(first, min(end, first + _ROWS_AT_ONCE, len(self.frame)))
        columns = self.frame.columns.get_indexer(pd.Index(self.wanted.names))
        tags = np.flatnonzero(columns >= 0)
        values = readings(self.frame.iloc[rows], columns[tags].tolist())
        ended = "The replay has reached the end of its data set." * (end > len(self.frame))
        table = Readings.of_table(start + step * rows, values, tags)
        return Batch(table, len(rows) == _ROWS_AT_ONCE, ended)

    def close(self) -> None:
        """There is nothing to let go of."""


def connect(source: ReplaySource, wanted: Wanted, _: str, workspace: Workspace) -> ReplayFeed:
    start = source.start or now() // 1000 * 1000 - _PAST_ROWS * wanted.lengths.step
    return ReplayFeed(replace(source, start=start), wanted, workspace.frame(source.dataset))
