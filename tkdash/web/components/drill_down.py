"""The control charts, and the way from them to an investigation."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import dcc, html
from dash.development.base_component import Component

from tkdash.web.components.side_by_side import labelled_charts
from tkdash.web.figures.control_charts import Panel
from tkdash.web.figures.style import Figure
from tkdash.web.navigation import go
from tkdash.web.run import Run
from tkdash.web.subject import Subject

_POINT_ROWS = 5


def monitor_charts(graph_id: str, run: Run, charts: list[Panel], figure: Figure) -> Component:
    """assets/charts.js reports a click on them to the store."""
    key = f"Dashed: the {100 * run.model.settings.confidence:g}% limit. ▲ Passes it."
    if run.column("followed").any():
        key += "\nUnless raw, changes are taken out."
    panel = labelled_charts(graph_id, charts, figure, key, minHeight=f"{72 * len(charts) + 50}px")
    return html.Div([panel, dcc.Store(id=f"{graph_id}-clicked")], className="clickable")


def raw_switch(switch_id: str, raw: bool, has_followed: bool) -> Component:
    """It is there only where it makes a difference."""
    hint = "The charts have followed and standing changes taken out. Raw charts keep them in."
    switch = dbc.Switch(label="Raw charts", value=raw, id=switch_id)
    return html.Div(switch, title=hint, hidden=not has_followed)


def drill_down(subject: Subject, run: Run, shown: slice, point: dict[str, Any] | None) -> None:
    """Investigate a clicked point, the last event that starts in view, or else the view itself."""
    if point:
        stop = run.axis.row_at(point["x"]) + 1
        rows = slice(max(stop - _POINT_ROWS, 0), stop)
        return go(subject.url("investigate", run.span(rows), statistic=point["statistic"]))
    first, last = run.span(shown)
    in_view = [
        event
        for event in subject.events()
        if first <= event.span[0] <= last or (event.ongoing and max(event.span) <= last)
    ]
    if not in_view:
        return go(subject.url("investigate", (first, last)))
    event = max(in_view, key=lambda event: (event.kind == "alarm", event.span))
    return go(subject.address(event))
