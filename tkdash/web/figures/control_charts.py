"""The control charts, drawn whole or extended by a few rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from dash import Patch

from tkdash.analytics.arrays import Array, Mask
from tkdash.web.figures.axis import Points, TimeAxis
from tkdash.web.figures.mode_ribbon import ModeRibbon
from tkdash.web.figures.style import (
    ACCENT,
    ALARM,
    FAINT,
    LINE,
    Figure,
    base_layout,
    plain,
    stacked_axes,
    y_axis_name,
    y_name,
)

MARGIN = {"l": 72, "r": 16, "t": 0, "b": 38}

_POINTS_A_SIGN = 16


@dataclass(frozen=True)
class Chart:
    """A statistic against its limit."""

    title: str
    meaning: str
    values: Array
    limits: Array
    active: Mask | None = None
    """For one mode's chart, the rows in that mode. The others are faint, and never marked."""
    missing: Array | None = None
    """How many of each row's readings are estimated."""
    statistic: str = "health"

    def styles(self) -> list[Figure]:
        marks = {"hoverinfo": "skip", "mode": "lines"}
        return [
            _hover(self.title) | {"mode": "lines", "line": {"color": LINE, "width": 1.1}},
            marks | {"name": "in another mode", "line": {"color": FAINT, "width": 0.8}},
            marks | {"name": "limit", "line": {"color": LINE, "width": 1, "dash": "dash"}},
            marks | {"name": "estimated", "line": {"color": ACCENT, "width": 2.5, "dash": "dot"}},
            marks | {"name": "over the limit", "line": {"color": ALARM, "width": 1.6}},
            marks
            | {
                "name": "passes the limit",
                "mode": "markers",
                "marker": {"color": ALARM, "size": 7, "symbol": "triangle-up"},
            },
        ]

    def points(self, axis: TimeAxis, rows: slice, bucket: int, *, continued: bool) -> list[Points]:
        picked, values = axis.line(self.values, rows, bucket)
        idle = estimated = (picked[:0], values[:0])
        if self.missing is not None:
            lacks = self.missing[picked] > 0
            estimated = (picked, np.where(lacks | np.append(False, lacks[:-1]), values, np.nan))
        if self.active is not None:
            idle = (picked, np.where(self.active[picked], np.nan, values))
            values = np.where(self.active[picked], values, np.nan)
        over = values > self.limits[picked]
        was_over = continued and self.values[rows.start - 1] > self.limits[rows.start - 1]
        after_over = np.append(was_over, over[:-1])
        # A limit needs points only where it changes.
        steps = rows.start + np.flatnonzero(np.diff(self.limits[rows]))
        corners = np.unique([rows.start, *steps, *(steps + 1), rows.stop - 1])
        # A thinned line zigzags across its limit, and a sign at each crossing would bury it.
        passes = np.flatnonzero(over & ~after_over)
        if bucket > 1:
            passes = passes[np.unique(passes // _POINTS_A_SIGN, return_index=True)[1]]
        return [
            (picked, values),
            idle,
            (corners, self.limits[corners]),
            estimated,
            (picked[over | after_over], np.where(over, values, np.nan)[over | after_over]),
            (picked[passes], values[passes]),
        ]

    def scale(self, rows: slice, log: bool) -> Figure:
        values, limits = self.values[rows], self.limits[rows]
        highest = float(np.fmax.reduce(values, initial=1.5 * np.nanmax(limits, initial=1e-300)))
        if not log:
            return {"type": "linear", "range": [0, 1.08 * highest], "nticks": 4}
        # A T² of one component dips towards 0, which would squeeze the part that matters.
        limit = float(np.nanmin(limits, initial=highest))
        lowest = float(np.clip(np.fmin.reduce(values, initial=limit), limit / 300, limit / 4))
        low, high = np.log10([lowest, highest]).tolist()
        return {"type": "log", "range": [low, high + 0.1 * (high - low)], **_log_ticks(low, high)}


@dataclass(frozen=True)
class QualityChart:
    """Predicted quality with its interval, and any measurements and specification limits."""

    title: str
    meaning: str
    lines: dict[str, Array]

    def styles(self) -> list[Figure]:
        def style(name: str, values: Array) -> Figure:
            line: Figure = {"color": LINE, "width": 1.1}
            if name in ("low", "high"):
                return {"name": name, "hoverinfo": "skip", "line": {"color": FAINT, "width": 0.5}}
            if name == "measured":
                line = {"color": ACCENT, "width": 0.8}
                # A line needs neighbours, which lab results do not have.
                if np.isnan(values[:10_000]).mean() > 0.5:
                    return _hover(name) | {
                        "mode": "markers",
                        "marker": {"color": ACCENT, "size": 5},
                    }
            return _hover(name) | {"line": line | ({"dash": "dash"} if "allowed" in name else {})}

        return [{"mode": "lines"} | style(*item) for item in self.lines.items()]

    def points(self, axis: TimeAxis, rows: slice, bucket: int, *, continued: bool) -> list[Points]:
        return [axis.line(values, rows, bucket) for values in self.lines.values()]

    def scale(self, rows: slice, log: bool) -> Figure:
        # The interval grows without bound far from normal, and would flatten the rest.
        shown = [values[rows] for name, values in self.lines.items() if name not in ("low", "high")]
        low = min(np.fmin.reduce(values, initial=np.inf) for values in shown)
        high = max(np.fmax.reduce(values, initial=-np.inf) for values in shown)
        if low > high:
            return {"range": [0, 1], "nticks": 4}
        margin = 0.15 * (high - low) or 1
        return {"range": [low - margin, high + margin], "nticks": 4}


Panel = Chart | QualityChart | ModeRibbon


@dataclass(frozen=True)
class Viewport:
    rows: slice
    """The rows in view."""
    end: int
    """The row at the right edge, which a replay may not have reached."""
    bucket: int
    log: bool


def draw(axis: TimeAxis, panels: list[Panel], view: Viewport) -> Figure:
    traces = [
        # Lists, because Plotly cannot extend the binary arrays that NumPy data becomes.
        style
        | {"x": axis.x(rows), "y": values.tolist(), "yaxis": y_name(position)}
        | {"meta": panel.statistic if isinstance(panel, Chart) else "health"}
        for position, panel in enumerate(panels)
        for style, (rows, values) in zip(
            panel.styles(), panel.points(axis, view.rows, view.bucket, continued=False), strict=True
        )
    ]
    time = axis.layout | {
        "range": axis.x([view.rows.start, view.end]),
        "showspikes": True,
        "spikemode": "across",
        "spikethickness": 1,
        "spikedash": "solid",
        "spikecolor": LINE,
    }
    scales = [panel.scale(view.rows, view.log) for panel in panels]
    layout = base_layout(
        margin=MARGIN, hovermode="x", hoversubplots="axis", **stacked_axes(scales, time, 0.18)
    )
    return {"data": traces, "layout": layout}


def extend(axis: TimeAxis, panels: list[Panel], view: Viewport, drawn: int) -> Patch:
    """Add the rows from `drawn` on, and move the axes along."""
    patch: Any = Patch()
    new = slice(drawn, view.rows.stop)
    points = (each for p in panels for each in p.points(axis, new, view.bucket, continued=True))
    for trace, (rows, values) in enumerate(points):
        if rows.size:
            patch["data"][trace]["x"].extend(axis.x(rows))
            patch["data"][trace]["y"].extend(values.tolist())
    patch["layout"]["xaxis"]["range"] = axis.x([view.rows.start, view.end])
    for position, panel in enumerate(panels):
        patch["layout"][y_axis_name(position)].update(panel.scale(view.rows, view.log))
    return patch  # type: ignore[no-any-return]


def _log_ticks(low: float, high: float) -> Figure:
    """At most three round values, which is what a chart this low has room for."""
    decades = 10.0 ** np.arange(np.floor(low), np.ceil(high) + 1)
    ticks = np.outer(decades, [1, 3] if high - low < 1.7 else [1]).ravel()
    ticks = ticks[(ticks >= 10**low) & (ticks <= 10**high)]
    ticks = ticks[:: 1 + max(len(ticks) - 1, 0) // 3]
    return {"tickvals": ticks.tolist(), "ticktext": [f"{tick:.5g}" for tick in ticks]}


def _hover(name: str) -> Figure:
    return {"name": plain(name), "hovertemplate": f"{plain(name)} %{{y:.4g}}<extra></extra>"}
