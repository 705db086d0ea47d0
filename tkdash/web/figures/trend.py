"""Tags over time, with the periods that a fit learns from."""

from collections.abc import Sequence

from tkdash.analytics.arrays import Array
from tkdash.modeling.timeline import Period
from tkdash.web.figures.axis import TimeAxis, bucket_size
from tkdash.web.figures.mode_ribbon import ModeRibbon
from tkdash.web.figures.style import (
    LINE,
    Figure,
    base_layout,
    mode_color,
    plain,
    stacked_axes,
    y_axis_name,
    y_name,
)

_SHADES = {
    "Normal": ("rgba(47,127,209,0.16)", "top center"),
    "Excluded": ("rgba(224,140,20,0.28)", "middle center"),
    "Suspect": ("rgba(224,140,20,0.28)", "middle center"),
    "Trusted": ("rgba(47,127,209,0.22)", "middle center"),
    "Stopped": ("rgba(128,140,155,0.3)", "top center"),
    "Stopped?": ("rgba(128,140,155,0.18)", "top center"),
    "Fault": ("rgba(224,53,43,0.14)", "top center"),
}
_LABELLED = 5
_DASHES = ("solid", "dot", "dash")


def trend(
    axis: TimeAxis,
    series: dict[str, Array],
    ribbon: ModeRibbon | None,
    rows: slice,
    *,
    brushing: bool,
) -> Figure:
    bucket, axes = bucket_size(rows.stop - rows.start), [Figure() for _ in series]
    traces, labels = [], []
    for position, (name, values) in enumerate(series.items()):
        picked, shown = axis.line(values, rows, bucket)
        traces.append({
            "x": axis.x(picked),
            "y": shown.tolist(),
            "yaxis": y_name(position),
            # Sparse lab results have no neighbours to draw a line to.
            "mode": "lines+markers",
            "marker": {"size": 3, "maxdisplayed": 150},
            "unselected": {"marker": {"opacity": 1}},
            "line": {"color": LINE, "width": 1},
            "hovertemplate": f"%{{x}}<br>{plain(name)}: %{{y:.5g}}<extra></extra>",
        })  # fmt: skip
        labels.append({
            "text": plain(name),
            "xref": "paper",
            "yref": f"{y_name(position)} domain",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "showarrow": False,
        })  # fmt: skip
    if ribbon is not None:
        bands = zip(
            ribbon.styles(), ribbon.points(axis, rows, bucket, continued=False), strict=True
        )
        below = {"yaxis": y_name(len(axes))}
        traces += [style | below | {"x": axis.x(at), "y": y.tolist()} for style, (at, y) in bands]
        axes.append(ribbon.scale(rows, log=False))
    time = axis.layout | {"range": axis.x([rows.start, rows.stop - 1])}
    layout = base_layout(
        annotations=labels,
        dragmode="select" if brushing else "zoom",
        selectdirection="h",
        margin={"l": 72, "r": 12, "t": 14, "b": 36},
        **stacked_axes(axes or [{}], time, gap=0.2),
    )
    return {"data": traces, "layout": layout}


def overlaid(stacked: Figure) -> Figure:
    """The same trends on top of each other, each on a scale of its own and named in a legend."""
    layout, labels = stacked["layout"], stacked["layout"].pop("annotations")
    for position, (trace, label) in enumerate(zip(stacked["data"], labels, strict=True)):
        color, dash = mode_color(position), _DASHES[position % len(_DASHES)]
        trace |= {"name": label["text"], "line": {"color": color, "width": 1.3, "dash": dash}}
        others = {"overlaying": "y", "visible": False} if position else {}
        layout[y_axis_name(position)] |= {"domain": [0, 1]} | others
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom"}
    layout |= {"showlegend": True, "legend": legend, "hovermode": "x"}
    layout["xaxis"]["anchor"] = "y"
    return stacked


def period_shapes(**periods: Sequence[Period]) -> list[Figure]:
    """Shaded periods, under the names of their kinds."""
    return [
        {
            "type": "rect",
            "yref": "paper",
            "x0": first,
            "x1": last,
            "y0": 0,
            "y1": 1,
            "fillcolor": color,
            "line": {"width": 0},
            "layer": "below",
            "label": {"text": label * (number < _LABELLED), "textposition": position},
        }
        for label, spans in periods.items()
        for color, position in [_SHADES[label]]
        for number, (first, last) in enumerate(spans)
    ]
