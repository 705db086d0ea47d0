"""Which charts a run has."""

import numpy as np

from tkdash.web.figures.control_charts import Chart, Panel, QualityChart
from tkdash.web.figures.mode_ribbon import ModeRibbon, mode_colors
from tkdash.web.figures.style import ALARM, FAINT
from tkdash.web.run import Run
from tkdash.web.vocabulary import statistic_title, with_unit


def panels(run: Run, *, raw: bool = False) -> list[Panel]:
    """With `raw`, the charts keep what the monitor has followed."""
    model, meaning = run.model, "All the evidence in one. Above 1 is an alarm."
    charts: list[Panel] = [_ribbon(run)] if len(model.modes) > 1 else []
    missing = run.column("missing") if run.has_estimates else None
    if missing is not None:
        meaning = "Above 1 is an alarm. Blue dots: a reading is estimated."
    charts.append(
        Chart("Health index", meaning, run.column("health"), _level(run, 1), None, missing)
    )

    terms = model.method.statistics
    values = list(run.raw.T) if raw else [run.column(term.name) for term in terms]
    # SM-KPCA shows the common chart once, and then each mode's specific charts.
    for term, own in zip(terms[:1] if model.method.shared else terms, values, strict=False):
        limits = run.column(f"{term.name}_limit")
        charts.append(
            Chart(statistic_title(term.name), term.meaning, own, limits, statistic=term.name)
        )
    for code, (statistics, active) in enumerate(run.by_mode):
        for at, term in enumerate(terms[1:], 1):
            own, limit = (
                np.where(active, values[at], statistics[:, at]),
                model.monitor.detectors[code].limits[at],
            )
            title = f"{term.symbol} {model.modes[code]}"
            charts.append(
                Chart(title, term.meaning, own, _level(run, limit), active, None, term.name)
            )
    for tag, lines in run.quality.items():
        meaning = "Predicted" + ", measured (blue)" * ("measured" in lines) + "."
        charts.append(QualityChart(with_unit(tag, run.units), meaning, lines))
    return charts


def _level(run: Run, limit: float) -> np.ndarray:
    return np.broadcast_to(float(limit), run.rows)


def _ribbon(run: Run) -> ModeRibbon:
    modes = run.model.modes
    labels = [*map(str, modes), "Changing", "None fits"]
    colors = [*mode_colors(len(modes)), FAINT, ALARM]
    return ModeRibbon("Mode", "Named from the readings alone.", labels, colors, run.ribbon)
