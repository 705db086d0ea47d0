"""How well a model fits."""

from tkdash.analytics.arrays import Array
from tkdash.web.figures.style import FAINT, LINE, Figure, base_layout, plain


def predicted_against_measured(name: str, measured: Array, predicted: Array) -> Figure:
    ends = [float(measured.min()), float(measured.max())]
    ideal = {"x": ends, "y": ends, "mode": "lines", "line": {"color": FAINT, "dash": "dash"}}
    points = {
        "x": measured.tolist(),
        "y": predicted.tolist(),
        "mode": "markers",
        "marker": {"color": LINE, "size": 4, "opacity": 0.55},
        "hovertemplate": "measured %{x:.5g}<br>predicted %{y:.5g}<extra></extra>",
    }
    layout = base_layout(
        xaxis={"title": {"text": f"Measured {plain(name)}"}, "zeroline": False},
        yaxis={"title": {"text": "Predicted"}, "zeroline": False},
        margin={"l": 60, "r": 12, "t": 6, "b": 44},
    )
    return {"data": [ideal | {"hoverinfo": "skip"}, points], "layout": layout}
