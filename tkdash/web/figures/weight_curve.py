"""False alarms and sensitivity against SM-KPCA's weight."""

from tkdash.analytics.modes.study import Rate, Trial, overall
from tkdash.web.figures.style import ACCENT, LINE, Figure, base_layout, stacked_axes


def weight_curve(trials: list[Trial]) -> Figure:
    def curve(name: str, rates: list[Rate], axis: str, color: str, dash: str) -> Figure:
        return {
            "name": name,
            "x": [trial.weight for trial in trials],
            "y": [rate.share for rate in rates],
            "error_y": {"array": [rate.margin for rate in rates], "thickness": 0.6, "width": 2},
            "yaxis": axis,
            "mode": "lines",
            "line": {"color": color, "dash": dash, "width": 1.6},
            "hovertemplate": f"{name} at μ = %{{x}}: %{{y:.1%}}<extra></extra>",
        }

    traces = [
        curve("Formula", [overall(trial.formula_alarms) for trial in trials], "y", LINE, "dot"),
        curve("In use", [overall(trial.alarms) for trial in trials], "y", ACCENT, "dash"),
        curve("Faults seen", [trial.sensitivity for trial in trials], "y2", LINE, "solid"),
    ]
    axes = [
        {"title": {"text": "False alarms"}, "tickformat": ".1~%", "rangemode": "nonnegative"},
        {"title": {"text": "Faults seen"}, "tickformat": ".0%", "rangemode": "nonnegative"},
    ]
    layout = base_layout(
        showlegend=True,
        legend={"orientation": "h", "y": 1, "yanchor": "bottom"},
        **stacked_axes(axes, {"title": {"text": "μ"}, "fixedrange": True}),
    )
    return {"data": traces, "layout": layout}
