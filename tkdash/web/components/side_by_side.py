"""Several models on one data set."""

import numpy as np
from dash import html
from dash.development.base_component import Component

from tkdash.modeling.timeline import Period
from tkdash.web.components.basics import card, graph
from tkdash.web.figures import control_charts
from tkdash.web.figures.axis import bucket_size
from tkdash.web.figures.style import Figure
from tkdash.web.figures.trend import period_shapes
from tkdash.web.run import Run


def results_table(rows: list[dict[str, str]]) -> Component:
    head = html.Thead(html.Tr([html.Th(name) for name in rows[0]]))
    body = html.Tbody([html.Tr([html.Td(cell) for cell in row.values()]) for row in rows])
    return card("Results", html.Table([head, body], className="table results"))


def health_charts(
    graph_id: str, runs: dict[str, Run], faults: list[Period], *, brushing: bool
) -> Component:
    first = next(iter(runs.values()))
    count, limit = first.rows, np.broadcast_to(1.0, first.rows)
    charts: list[control_charts.Panel] = [
        control_charts.Chart(name, "Health index", run.column("health"), limit)
        for name, run in runs.items()
    ]
    view = control_charts.Viewport(slice(0, count), count - 1, bucket_size(count), log=True)
    figure = control_charts.draw(first.axis, charts, view)
    figure["layout"] |= {
        "shapes": period_shapes(Fault=faults),
        "dragmode": "select" if brushing else False,
        "selectdirection": "h",
    }
    return labelled_charts(graph_id, charts, figure, "", height=f"{130 * len(charts) + 60}px")


def labelled_charts(
    graph_id: str,
    charts: list[control_charts.Panel],
    figure: Figure,
    key: str,
    **style: str,
) -> Component:
    labels = [html.Div([html.H2(chart.title), html.Small(chart.meaning)]) for chart in charts]
    return html.Div(
        [
            html.Div([*labels, html.Small(key, className="key")], className="chart-labels"),
            graph(graph_id, figure, height="100%"),
        ],
        className="panel charts",
        style=style,
    )
