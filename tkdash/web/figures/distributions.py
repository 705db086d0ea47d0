"""One tag's histogram, and one tag against another."""

import numpy as np

from tkdash.analytics.arrays import Array, known_values
from tkdash.web.figures.style import LINE, Figure, base_layout, plain, shortened

_BINS, _POINTS = 40, 2000


def histogram(values: Array, name: str) -> Figure:
    counts, edges = np.histogram(known_values(values), _BINS)
    bars = {"type": "bar", "x": (edges[1:] / 2 + edges[:-1] / 2).tolist(), "y": counts.tolist()}
    style = {"marker": {"color": LINE}, "hovertemplate": "%{x:.5g}: %{y:,} rows<extra></extra>"}
    return {"data": [bars | style], "layout": _layout(name, "Rows") | {"bargap": 0.05}}


def against(across: Array, up: Array, names: tuple[str, str]) -> Figure:
    rows = np.flatnonzero(~np.isnan(across + up))
    rows = rows[:: 1 + len(rows) // _POINTS]
    points = {"x": across[rows].tolist(), "y": up[rows].tolist(), "mode": "markers"}
    marker = {"color": LINE, "size": 4, "opacity": 0.5}
    style = {"marker": marker, "hovertemplate": "%{x:.5g}, %{y:.5g}<extra></extra>"}
    return {"data": [points | style], "layout": _layout(*names)}


def _layout(across: str, up: str) -> Figure:
    xaxis, yaxis = (
        {"title": {"text": plain(shortened(name, 36))}, "zeroline": False} for name in (across, up)
    )
    return base_layout(xaxis=xaxis, yaxis=yaxis, margin={"l": 64, "r": 12, "t": 6, "b": 44})
