"""Predicted quality against the lab, and what lies behind it."""

from collections.abc import Sequence

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.web.figures.axis import bucket_size
from tkdash.web.figures.control_charts import QualityChart, Viewport, draw
from tkdash.web.figures.style import ACCENT, ALARM, LINE, Figure, base_layout, plain, shortened
from tkdash.web.run import Run


def against_the_lab(run: Run, tag: str, rows: slice) -> Figure:
    """Each result stands where its sample was made."""
    chart = QualityChart(tag, "", run.quality[tag])
    view = Viewport(rows, rows.stop - 1, bucket_size(rows.stop - rows.start), log=False)
    figure, checks = draw(run.axis, [chart], view), run.checks[tag]
    wild = checks.wild & (checks.rows >= rows.start) & (checks.rows < rows.stop)
    figure["data"].append({
        "x": run.axis.x(checks.rows[wild]),
        "y": checks.results[wild].tolist(),
        "mode": "markers",
        "marker": {"color": ALARM, "size": 11, "symbol": "x-open"},
        "hovertemplate": "wild, and not used<extra></extra>",
    })  # fmt: skip
    figure["layout"]["yaxis"] |= {"title": {"text": plain(run.units.get(tag, ""))}, "nticks": 7}
    return figure


def response_curve(curve: Array, ends: Sequence[float]) -> Figure:
    """All of a quality tag's curves share its `ends`, so that their slopes compare."""
    line = {
        "x": curve[0].tolist(),
        "y": curve[1].tolist(),
        "mode": "lines",
        "line": {"color": LINE},
    }
    layout = base_layout(
        xaxis={"nticks": 4, "fixedrange": True, "zeroline": False},
        yaxis={"range": list(ends), "nticks": 3, "fixedrange": True, "zeroline": False},
        margin={"l": 40, "r": 6, "t": 2, "b": 16},
    )
    return {
        "data": [line | {"hovertemplate": "%{x:.4g}: %{y:.4g}<extra></extra>"}],
        "layout": layout,
    }


def causes(parts: Sequence[tuple[str, float]], unit: str) -> Figure:
    names, sizes = [plain(shortened(name, 28)) for name, _ in parts], [size for _, size in parts]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": sizes,
        "marker": {"color": np.where(np.array(sizes) > 0, ACCENT, LINE).tolist()},
        "hovertemplate": "%{x:+.3g}<extra></extra>",
    }
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "automargin": True}
    layout = base_layout(
        xaxis={"title": {"text": plain(unit)}, "fixedrange": True},
        yaxis=ticks
        | {"autorange": "reversed", "fixedrange": True, "showgrid": False, "zeroline": False},
    )
    return {"data": [bars], "layout": layout}
