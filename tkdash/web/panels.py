"""Which charts a run has."""

import numpy as np

from tkdash.web.figures.control_charts import Chart, Panel, QualityChart
from tkdash.web.figures.mode_ribbon import ModeRibbon, mode_colors
from tkdash.web.figures.style import ALARM, FAINT
from tkdash.web.run import Run
from tkdash.web.vocabulary import statistic_title, statistics, with_unit


def panels(run: Run) -> list[Panel]:
    model, meaning = run.model, "All the evidence in one. Above 1 is an alarm."
    charts: list[Panel] = [_ribbon(run)] if len(model.modes) > 1 else []
    missing = run.column("missing") if run.has_estimates else None
    if missing is not None:
        meaning = "Above 1 is an alarm. Blue dots: a reading is estimated."
    charts.append(
        Chart("Health index", meaning, run.column("health"), _level(run, 1), None, missing)
    )
    terms = list(statistics(model).items())
    # SM-KPCA shows the common chart once, and then each mode's specific charts.
    for name, term in terms[:1] if model.method.shared else terms:
        title = statistic_title(name)
        charts.append(
            Chart(
                title, term.meaning, run.column(name), run.column(f"{name}_limit"), statistic=name
            )
        )
    for code, (values, active) in enumerate(run.by_mode):
        limits = model.monitor.detectors[code].limits
        for at, (name, term) in enumerate(terms[1:], 1):
            title = f"{term.symbol} {model.modes[code]}"
            charts.append(
                Chart(
                    title, term.meaning, values[:, at], _level(run, limits[at]), active, None, name
                )
            )
    for tag, lines in run.quality.items():
        meaning = "Predicted" + ", measured (blue)" * ("measured" in lines)
        meaning += ", less the mode's mean." if len(model.modes) > 1 else "."
        charts.append(QualityChart(with_unit(tag, run.units), meaning, lines))
    return charts


def _level(run: Run, limit: float) -> np.ndarray:
    return np.broadcast_to(float(limit), run.rows)


def _ribbon(run: Run) -> ModeRibbon:
    modes = run.model.modes
    labels = [*map(str, modes), "Changing", "None fits"]
    colors = [*mode_colors(len(modes)), FAINT, ALARM]
    return ModeRibbon("Mode", "Named from the readings alone.", labels, colors, run.ribbon)
