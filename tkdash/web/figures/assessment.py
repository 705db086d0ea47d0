"""How well a model fits."""

import numpy as np

from tkdash.analytics.training import Assessment
from tkdash.web.figures.style import FAINT, LINE, Figure, base_layout, mode_color, plain


def predicted_against_measured(unit: str, modes: list[Assessment], tag: int) -> Figure:
    """Several modes are each drawn about their own mean, as grades lie far apart."""
    usual = [np.nanmean(mode.measured[:, tag]) if modes[1:] else 0 for mode in modes]
    measured = np.concatenate([mode.measured[:, tag] - usual[n] for n, mode in enumerate(modes)])
    in_unit = f" ({unit})" if unit else ""
    ends = [float(np.nanmin(measured)), float(np.nanmax(measured))]
    ideal = {"x": ends, "y": ends, "mode": "lines", "line": {"color": FAINT, "dash": "dash"}}
    points = [
        {
            "x": (mode.measured[:, tag] - usual[code]).tolist(),
            "y": (mode.predicted[:, tag] - usual[code]).tolist(),
            "mode": "markers",
            "marker": {
                "color": mode_color(code) if modes[1:] else LINE,
                "size": 4,
                "opacity": 0.55,
            },
            "hovertemplate": "measured %{x:.5g}<br>predicted %{y:.5g}<extra></extra>",
        }
        for code, mode in enumerate(modes)
    ]
    layout = base_layout(
        xaxis={"title": {"text": f"Measured{plain(in_unit)}"}, "zeroline": False},
        yaxis={
            "title": {"text": f"Predicted{plain(in_unit)}"},
            "zeroline": False,
        },
        margin={"l": 60, "r": 12, "t": 6, "b": 44},
    )
    return {"data": [ideal | {"hoverinfo": "skip"}, *points], "layout": layout}
