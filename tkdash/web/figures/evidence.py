"""One time axis under a statistic, the heat map of onsets, and the leading tags' trends."""

from collections.abc import Mapping

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.analytics.normal import BAND
from tkdash.diagnosis.course import surroundings
from tkdash.diagnosis.inquiry import Inquiry
from tkdash.web.figures.axis import Rows, TimeAxis
from tkdash.web.figures.control_charts import Chart
from tkdash.web.figures.style import (
    ACCENT,
    CLEAR,
    LINE,
    TRAIL,
    Figure,
    base_layout,
    plain,
    shortened,
    side_label,
    y_axis_name,
    y_name,
)
from tkdash.web.vocabulary import statistic_title, with_unit

PICKED_TRACE = 0
"""Marks, on the statistic's line, the rows that are picked in a scatter plot."""

_HEAT_TAGS = 10
_BUCKETS = 250
_BAND_FILL = "rgba(128,140,155,0.2)"
_GAP = 0.025


def evidence(inquiry: Inquiry, axis: TimeAxis, tags: list[str]) -> Figure:
    record, rows = inquiry.record, inquiry.rows
    view = surroundings(record, rows)
    bucket = -(-(view.stop - view.start) // _BUCKETS)
    chart, listed = statistic_chart(inquiry), _heat_tags(inquiry)

    picked = {"x": [], "y": [], "mode": "markers", "marker": {"color": TRAIL, "size": 7}}
    traces: list[Figure] = [picked | {"name": "picked", "hoverinfo": "skip", "zorder": 1}]
    points = chart.points(axis, view, bucket, continued=False)
    traces += [
        style | {"x": axis.x(at), "y": values.tolist()}
        for style, (at, values) in zip(chart.styles(), points, strict=True)
        if at.size
    ]
    traces += _onset_map(inquiry, axis, listed)
    for position, tag in enumerate(tags, 2):
        traces += [
            t | {"yaxis": y_name(position)} for t in _trend(inquiry, axis, tag, view, bucket)
        ]

    scales = [
        chart.scale(view, log=True),
        tag_axis(listed, record.descriptions),
        *({"nticks": 4} for _ in tags),
    ]
    edges = 1 - np.cumsum([0, 1, 0.4 + 0.2 * len(listed)] + [1.2] * len(tags))
    edges = (edges - edges[-1]) / (1 - edges[-1])
    shared = {"fixedrange": True, "zeroline": False, "anchor": "x"}
    titles = {0: chart.title} | {
        n: f"{with_unit(tag, record.units)} {record.descriptions.get(tag, '')}"
        for n, tag in enumerate(tags, 2)
    }
    first, last = axis.x([rows.start, rows.stop - 1])
    layout = base_layout(
        margin={"l": 190, "r": 12, "t": 4, "b": 38},
        dragmode="select",
        selectdirection="h",
        hovermode="x",
        xaxis=axis.layout
        | {"range": axis.x([view.start, view.stop - 1]), "anchor": y_name(len(scales) - 1)},
        annotations=[side_label(title, position) for position, title in titles.items()],
        shapes=[_edge(first), _edge(last)],
        **{
            y_axis_name(n): shared | scale | {"domain": [edges[n + 1] + _GAP, edges[n]]}
            for n, scale in enumerate(scales)
        },
    )
    return {"data": traces, "layout": layout}


def statistic_chart(inquiry: Inquiry) -> Chart:
    record, name = inquiry.record, inquiry.statistic
    limits = (
        np.broadcast_to(1.0, record.rows) if name == "health" else record.column(f"{name}_limit")
    )
    return Chart(statistic_title(name), "", record.column(name), limits)


def heat_map(x: list[object], tags: list[str], deviations: Array, full: float) -> Figure:
    """Rows x tags, clear within a quarter of `full` and strongest beyond it."""
    low, high = "rgba(47,127,209,{})", "rgba(217,95,15,{})"
    stops = [low.format(1), low.format(0.1), CLEAR, high.format(0.1), high.format(1)]
    return {
        "type": "heatmap",
        "x": x,
        "y": list(range(len(tags))),
        "z": deviations.T.round(1).tolist(),
        "zmin": -full,
        "zmax": full,
        "colorscale": list(zip([0, 0.36, 0.5, 0.64, 1], stops, strict=True)),
        "showscale": False,
        "hoverongaps": False,
        "hovertemplate": "%{z:+} σ<extra></extra>",
    }


def tag_axis(tags: list[str], descriptions: Mapping[str, str] = frozendict()) -> Figure:
    return {
        "range": [len(tags) - 0.5, -0.5],
        "tickvals": list(range(len(tags))),
        "ticktext": [plain(_tick(tag, descriptions.get(tag, ""))) for tag in tags],
        "showgrid": False,
    }


def _tick(tag: str, description: str) -> str:
    letters = 24 if tag.isupper() else 27
    label = f"{shortened(tag, letters)} {description}".strip()
    return label if len(label) <= letters else f"{label[:letters]}…"


def _heat_tags(inquiry: Inquiry) -> list[str]:
    """The first to move and the most telling, in the order in which they moved."""
    onsets, half = list(inquiry.course.onsets), _HEAT_TAGS // 2
    wanted = dict.fromkeys([*onsets[:half], *inquiry.telling_tags])
    chosen = [tag for tag in wanted if tag in inquiry.record.model.tags][:_HEAT_TAGS]
    return [tag for tag in onsets if tag in chosen] + [tag for tag in chosen if tag not in onsets]


def _onset_map(inquiry: Inquiry, axis: TimeAxis, tags: list[str]) -> list[Figure]:
    course, columns = inquiry.course, list(map(inquiry.record.model.tags.index, tags))
    onsets = {row: course.onsets[tag] for row, tag in enumerate(tags) if tag in course.onsets}
    marks = {
        "x": axis.x(list(onsets.values())),
        "y": list(onsets),
        "name": "onset",
        "mode": "markers",
        "marker": {"symbol": "diamond", "size": 8, "color": "#1c2530"}
        | {"line": {"color": "#fff", "width": 1}},
        "hoverinfo": "skip",
    }
    heat = heat_map(axis.x(course.rows), tags, course.deviations[:, columns], 3 * BAND)
    return [heat | {"yaxis": y_name(1)}, marks | {"yaxis": y_name(1)}]


def _trend(inquiry: Inquiry, axis: TimeAxis, tag: str, view: slice, bucket: int) -> list[Figure]:
    course, column = inquiry.course, inquiry.record.model.inputs.index(tag)

    def line(name: str, rows: Rows, values: Array, **style: object) -> Figure:
        hover = f"{name} %{{y:.5g}}<extra></extra>"
        base = {"name": name, "mode": "lines", "hovertemplate": hover}
        return base | {"x": axis.x(rows), "y": values.tolist(), **style}

    edge: Figure = {"line": {"width": 0}, "hovertemplate": None, "hoverinfo": "skip"}
    at, recorded = axis.line(inquiry.record.tag_values[column], view, bucket)
    reading = line("reading", at, recorded, line={"color": LINE, "width": 1.5})
    if tag not in inquiry.record.model.tags:
        return [reading]
    mean, reach = course.mean[:, column], BAND * course.scale[:, column]
    changes = np.diff(mean) != 0
    corners = np.append(True, changes) | np.append(changes, True)
    return [
        line("band", course.rows[corners], (mean - reach)[corners], **edge),
        line("band", course.rows[corners], (mean + reach)[corners], **edge)
        | {"fill": "tonexty", "fillcolor": _BAND_FILL},
        line(
            "expected",
            course.rows,
            course.expected[:, column],
            line={"color": ACCENT, "width": 1.3, "dash": "2px,2px"},
        ),
        reading,
    ]


def _edge(x: object) -> Figure:
    line = {"color": LINE, "width": 1, "dash": "dot"}
    return {"type": "line", "yref": "paper", "x0": x, "x1": x, "y0": 0, "y1": 1, "line": line}
