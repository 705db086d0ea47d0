"""The demo cards."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import MATCH, Dash, Input, State, ctx, html
from dash.development.base_component import Component

from tkdash.demos.catalog import DEMOS, Demo, install
from tkdash.progress import Progress
from tkdash.web.components.basics import icon
from tkdash.web.navigation import go, url
from tkdash.web.site import Site


def cards() -> list[Component]:
    return [_card(key, demo) for key, demo in DEMOS.items()]


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Input({"demo": MATCH, "part": "start"}, "n_clicks"),
        State({"demo": MATCH, "part": "run"}, "value"),
        prevent_initial_call=True,
    )
    def start(clicks: int, number: str) -> None:
        button: Any = ctx.triggered_id
        key = button["demo"]

        def work(progress: Progress) -> str:
            model, dataset = install(site.workspace, key, int(number), progress)
            return url("monitor", model=model, data=dataset, play="1")

        go(url("upload", job=site.jobs.start(f"Preparing {DEMOS[key].title}", work).id))


def _card(key: str, demo: Demo) -> Component:
    options: Any = [{"label": run.label, "value": str(n)} for n, run in enumerate(demo.runs)]
    fault = dbc.Select(options, "0", id={"demo": key, "part": "run"}, size="sm")
    controls = [
        html.Label([html.Span(f"Fault in {demo.title}", className="visually-hidden"), fault]),
        dbc.Button([icon("play-fill"), "Run"], id={"demo": key, "part": "start"}, size="sm"),
    ]
    return html.Article(
        [
            html.H3(demo.title),
            html.P(demo.summary),
            html.Div(demo.missing() or controls, className="demo-controls"),
            html.Small(demo.credit),
        ],
        className="demo",
    )
