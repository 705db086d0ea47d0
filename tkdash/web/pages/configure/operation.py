"""When the plant runs and what it answers to, with what the data proposes for both."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component

from tkdash.modeling.proposals import propose_context, propose_running
from tkdash.modeling.recipe import Recipe
from tkdash.web.components.basics import field, notice
from tkdash.web.site import Site


def controls(tags: list[str], recipe: Recipe) -> Component:
    def box(name: str, example: str) -> Any:
        return dbc.Input(
            id=f"fit-{name}", value=getattr(recipe, name), placeholder=example, debounce=True
        )

    context = dcc.Dropdown(tags, recipe.context, multi=True, id="fit-context", placeholder="None")
    parts = [
        html.Summary("Stops, load and weather"),
        field(
            "Runs while", box("running", "Always"), "Such as speed > 1000. Stops raise no alarm."
        ),
        field("Start-up", box("start_up", "None"), "Not watched for this long after a stop: 2h."),
        field("Context tags", context, "They explain the others, and raise no alarm."),
    ]
    return html.Details(parts, id="operation", open=bool(recipe.running or recipe.context))


def proposals() -> Component:
    return html.Div([html.Div(id="proposals"), dcc.Store(id="proposed")])


def register(app: Dash, site: Site) -> None:
    @lru_cache(maxsize=4)
    def search(dataset: str, _: Path) -> dict[str, Any]:
        frame, units = (
            site.workspace.frame(dataset),
            site.workspace.datasets.get(dataset).details.report.units,
        )
        running, start_up = propose_running(frame) or ("", "")
        return {"running": running, "start_up": start_up, "context": propose_context(frame, units)}

    @app.callback(
        Output("proposals", "children"),
        Output("proposed", "data"),
        Input("fit-running", "value"),
        Input("fit-context", "value"),
        Input("fit-quality", "value"),
        State("dataset", "data"),
    )
    def propose(running: str | None, context: Any, quality: Any, dataset: str) -> tuple[Any, ...]:
        found = search(dataset, site.workspace.datasets.path(dataset))
        found = found | {"context": [tag for tag in found["context"] if tag not in (quality or [])]}
        lines = []
        if found["running"] and not running:
            start_up = f", and to need {found['start_up']} to start up" * bool(found["start_up"])
            text = f"The plant seems to run only while {found['running']}{start_up}."
            lines.append(_offer(text, "Leave out the stops", "use-running"))
        if found["context"] and not context:
            text = f"The other tags may follow {' and '.join(found['context'][:4])}."
            lines.append(_offer(text, "Take as context", "use-context"))
        return lines, found

    for button, names in {
        "use-running": ("running", "start_up"),
        "use-context": ("context",),
    }.items():

        @app.callback(Input(button, "n_clicks", allow_optional=True), State("proposed", "data"))
        def use(clicks: int | None, found: dict[str, Any], names: tuple[str, ...] = names) -> None:
            if clicks:
                set_props("operation", {"open": True})
                for name in names:
                    set_props(f"fit-{name}", {"value": found[name]})


def _offer(text: str, action: str, button: str) -> Component:
    return notice(text, dbc.Button(action, id=button, size="sm", color="secondary"))
