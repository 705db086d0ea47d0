"""Some rows over the cloud of normal operation: tag against tag, and score against score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tkdash.analytics.arrays import Array, Codes
from tkdash.diagnosis.inquiry import Inquiry
from tkdash.web.figures.axis import TimeAxis
from tkdash.web.figures.style import ALARM, FAINT, LINE, TRAIL, Figure, base_layout, plain
from tkdash.web.vocabulary import with_unit

ROWS_TRACE = 1


@dataclass(frozen=True)
class Clouds:
    inquiry: Inquiry
    axis: TimeAxis

    @cached_property
    def rows(self) -> Codes:
        sample, rows = self.inquiry.course.rows, self.inquiry.rows
        return np.extract((sample >= rows.start) & (sample < rows.stop), sample)

    @cached_property
    def score_names(self) -> list[str]:
        model = self.inquiry.record.model
        sizes = model.monitor.detectors[self._mode].projection.sizes
        symbols = [term.symbol.removesuffix("²") for term in model.method.statistics]
        return [
            f"{t} {n + 1}" for t, size in zip(symbols, sizes, strict=False) for n in range(size)
        ]

    def telling_scores(self) -> list[str]:
        """The two along which the rows lie furthest out."""
        order = np.argsort(-np.abs(self._scores[1]).mean(axis=0))
        return [self.score_names[at] for at in np.resize(order, 2)]

    def of_tags(self, across: str, up: str) -> Figure:
        record = self.inquiry.record
        columns = [record.model.tags.index(tag) for tag in (across, up)]
        normal = np.vstack([mode.cloud[:, columns] for mode in record.model.assessments])
        titles = [with_unit(record.named(tag), record.units) for tag in (across, up)]
        return self._figure(normal, record.recorded(self.rows)[:, columns], titles)

    def of_scores(self, across: str, up: str) -> Figure:
        columns, (normal, own) = list(map(self.score_names.index, (across, up))), self._scores
        return self._figure(normal[:, columns], own[:, columns], [across, up])

    @cached_property
    def _mode(self) -> int:
        return int(self.inquiry.record.scored_by(self.rows[:1])[0])

    @cached_property
    def _scores(self) -> tuple[Array, Array]:
        record = self.inquiry.record
        detector = record.model.monitor.detectors[self._mode]
        normal = record.model.assessments[self._mode].cloud
        usual, shown = map(detector.normal.rows_of, (normal, record.readings(self.rows)))
        return detector.project(usual).scores, detector.project(shown).scores

    def _figure(self, normal: Array, own: Array, titles: list[str]) -> Figure:
        alarm = self.inquiry.record.column("alarm")[self.rows]
        cloud = {
            "name": "normal",
            "marker": {"color": FAINT, "size": 4, "opacity": 0.5},
            "unselected": {"marker": {"opacity": 0.5}},
            "hoverinfo": "skip",
        }
        marked = {
            "name": "rows",
            "marker": {
                "color": np.where(alarm, ALARM, LINE).tolist(),
                "symbol": np.where(alarm, "triangle-up", "circle").tolist(),
                "size": 7,
            },
            "selected": {"marker": {"color": TRAIL, "size": 9}},
            "text": [self.axis.text(row) for row in self.rows.tolist()],
            "hovertemplate": "%{text}<br>%{x:.5g}, %{y:.5g}<extra></extra>",
        }
        x, y = ({"title": {"text": plain(title)}, "zeroline": False} for title in titles)
        margin = {"l": 66, "r": 12, "t": 6, "b": 44}
        return {
            "data": [
                style | {"mode": "markers", "x": points[:, 0].tolist(), "y": points[:, 1].tolist()}
                for style, points in ((cloud, normal), (marked, own))
            ],
            "layout": base_layout(xaxis=x, yaxis=y, margin=margin, dragmode="lasso"),
        }
