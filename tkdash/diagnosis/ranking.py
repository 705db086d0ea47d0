"""The tags behind a stretch of rows."""

from typing import NamedTuple

import numpy as np

from tkdash.analytics.arrays import Codes
from tkdash.analytics.contributions import shares, to_statistic
from tkdash.diagnosis.record import Record

_SAMPLE_ROWS = 60
_MOST_LEADERS = 3
_TIED = 0.8


class Ranked(NamedTuple):
    tag: str
    share: float
    """Of the evidence; negative where the tag reads low."""
    swings: bool
    """Whether it is high about as often as low."""

    @property
    def direction(self) -> str:
        return "swings" if self.swings else "high" if self.share > 0 else "low"


def telling_rows(record: Record, rows: slice, statistic: str = "health") -> Codes:
    """A sample of the rows over the limit, if any are. It is densest early, as effects spread."""
    values = record.column(statistic)[rows]
    limit = 1 if statistic == "health" else record.column(f"{statistic}_limit")[rows]
    over = np.flatnonzero(values > limit)
    candidates: Codes = rows.start + (over if over.size else np.flatnonzero(~np.isnan(values)))
    if len(candidates) <= _SAMPLE_ROWS:
        return candidates
    picks = np.geomspace(10, 9 + len(candidates), _SAMPLE_ROWS).round().astype(np.intp) - 10
    return candidates.take(np.unique(picks))


def calm_rows(record: Record, rows: slice) -> Codes:
    """An even sample of the rows outside alarms, which show a standing change by itself."""
    calm: Codes = rows.start + np.flatnonzero(record.column("health")[rows] <= 1)
    return calm[:: 1 + len(calm) // _SAMPLE_ROWS]


def rank_tags(
    record: Record, rows: slice, statistic: str = "health", *, standing: bool = False
) -> list[Ranked]:
    """Every tag, the most telling first. Empty where no row has data."""
    model, position = record.model, record.model.position_of(statistic)
    sample = calm_rows(record, rows) if standing else telling_rows(record, rows, statistic)
    if not sample.size:
        return []
    baseline = record.baseline(int(sample[0])) * (not standing)
    if position is None:
        parts = record.departures(sample, baseline).evidence
    else:
        readings, modes = record.readings(sample) - baseline, record.scored_by(sample)
        parts = to_statistic(model.monitor, readings, record.transients(sample), modes, position)
    parts = shares(parts)
    sizes, net = np.abs(parts).mean(axis=0), parts.mean(axis=0)
    signed, swings = np.copysign(sizes, net).tolist(), (np.abs(net) < sizes / 2).tolist()
    return [Ranked(model.tags[at], signed[at], swings[at]) for at in np.argsort(-sizes).tolist()]


def leaders(ranking: list[Ranked]) -> list[str]:
    top = ranking[:_MOST_LEADERS]
    return [each.tag for each in top if abs(each.share) >= abs(top[0].share) / 3]


def tied(ranking: list[Ranked]) -> list[str]:
    """The tags that explain it about as well as the first, if there are any beside it."""
    top = [each.tag for each in ranking if abs(each.share) > _TIED * abs(ranking[0].share)]
    return top if 1 < len(top) <= _MOST_LEADERS else []
