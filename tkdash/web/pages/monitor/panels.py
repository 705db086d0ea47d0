"""Which charts a run has."""

import numpy as np

from tkdash.web.components.basics import with_unit
from tkdash.web.figures.control_charts import Chart, Panel, QualityChart
from tkdash.web.run import Run
from tkdash.web.vocabulary import statistics


def panels(run: Run) -> list[Panel]:
    model = run.model
    charts: list[Panel] = [
        Chart(
            "Health index",
            "All the evidence in one. Above 1 is an alarm.",
            run.column("health"),
            np.broadcast_to(1.0, run.rows),
        )
    ]
    charts += [
        Chart(
            f"{term.symbol} {term.name}",
            term.meaning,
            run.column(name),
            run.column(f"{name}_limit"),
        )
        for name, term in statistics(model).items()
    ]
    charts += [
        QualityChart(
            with_unit(tag, run.units),
            "Predicted (solid) and measured (dotted)." if tag in run.measured else "Predicted.",
            run.column(f"{tag}_predicted"),
            run.measured.get(tag),
        )
        for tag in model.quality
    ]
    return charts
