"""The table of what drives a quality tag."""

import numpy as np
from dash import html
from dash.development.base_component import Component

from tkdash.analytics.quality.drivers import drivers
from tkdash.web.components.basics import card, graph
from tkdash.web.figures.quality import response_curve
from tkdash.web.run import Run

_HEADINGS = ("Tag", "Importance", "Gain", "Dead time", "Lag", "Response")


def table(run: Run, tag: str, row: int) -> Component:
    """In the mode of that row."""
    model, mode = run.model, int(run.scored_by(np.array([row]))[0])
    position = model.quality.index(tag)
    found = drivers(model.monitor.detectors[mode], model.assessments[mode].cloud, position)
    title = "What drives it" + (f" in mode “{model.modes[mode]}”" if model.modes[1:] else "")
    if not found:
        return card(title, html.P("No single tag matters much.", className="muted"))
    settled = np.concatenate([driver.curve[1] for driver in found])
    ends = (
        np.array([settled.min(), settled.max()]) + np.array([-0.05, 0.05]) * np.ptp(settled)
    ).tolist()

    def length(steps: float) -> str:
        return run.length(steps * model.lab.step) if steps else "none"

    rows = [
        html.Tr([
            html.Th(run.named(name := model.tags[driver.tag])),
            html.Td(f"{driver.importance:.0%}"),
            html.Td(f"{driver.gain:+.2g} per {run.units.get(name) or 'unit'}"),
            html.Td(length(driver.dead_time)),
            html.Td(length(driver.lag)),
            html.Td(graph(f"response-{number}", response_curve(driver.curve, ends), height="54px")),
        ])
        for number, driver in enumerate(found)
    ]  # fmt: skip
    note = "Each tag by itself, with the others as usual. Tags that move together share the credit."
    if delay := model.lab.delays[position]:
        note += f" The result is stamped another {length(delay)} later."
    head = html.Thead(html.Tr([html.Th(heading) for heading in _HEADINGS]))
    shown = html.Table([head, html.Tbody(rows)], className="table results drivers")
    return card(title, shown, html.Small(note))
