"""When the plant runs and what it answers to, with what the data proposes for both."""

import time
from functools import lru_cache
from pathlib import Path
from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component

from tkdash.modeling.proposals import propose_context, propose_running
from tkdash.modeling.recipe import Recipe
from tkdash.web.components.basics import field, notice
from tkdash.web.pages.configure import tags
from tkdash.web.site import Site


def controls(recipe: Recipe) -> Component:
    def box(name: str, example: str) -> Any:
        return dbc.Input(
            id=f"fit-{name}", value=getattr(recipe, name), placeholder=example, debounce=True
        )

    parts = [
        html.Summary("Stops and start-ups"),
        field(
            "Runs while", box("running", "Always"), "Such as speed > 1000. Stops raise no alarm."
        ),
        field("Start-up", box("start_up", "None"), "Not watched for this long after a stop: 2h."),
    ]
    return html.Details(parts, id="operation", open=bool(recipe.running))


def proposals() -> Component:
    return html.Div([html.Div(id="proposals"), dcc.Store(id="proposed")])


def register(app: Dash, site: Site) -> None:
    @lru_cache(maxsize=4)
    def search(dataset: str, _: Path) -> dict[str, Any]:
        frame, units = (
            site.workspace.frame(dataset),
            site.workspace.datasets.get(dataset).details.units,
        )
        running, start_up = propose_running(frame) or ("", "")
        return {"running": running, "start_up": start_up, "context": propose_context(frame, units)}

    @app.callback(
        Output("proposals", "children"),
        Output("proposed", "data"),
        Input("fit-running", "value"),
        Input("tag-roles", "data"),
        State("dataset", "data"),
    )
    def propose(running: str | None, roles: Any, dataset: str) -> tuple[Any, ...]:
        context, quality = (tags.with_role(roles, role) for role in ("context", "quality"))
        found = search(dataset, site.workspace.datasets.path(dataset))
        found = found | {"context": [tag for tag in found["context"] if tag not in quality]}
        lines = []
        if found["running"] and not running:
            start_up = f", and to need {found['start_up']} to start up" * bool(found["start_up"])
            text = f"The plant seems to run only while {found['running']}{start_up}."
            lines.append(_offer(text, "Leave out the stops", "use-running"))
        if found["context"] and not context:
            text = f"The other tags may follow {' and '.join(found['context'][:4])}."
            lines.append(_offer(text, "Take as context", "use-context"))
        return lines, found

    @app.callback(Input("use-running", "n_clicks", allow_optional=True), State("proposed", "data"))
    def use_running(clicks: int | None, found: dict[str, Any]) -> None:
        if clicks:
            set_props("operation", {"open": True})
            for name in ("running", "start_up"):
                set_props(f"fit-{name}", {"value": found[name]})

    @app.callback(Input("use-context", "n_clicks", allow_optional=True), State("proposed", "data"))
    def use_context(clicks: int | None, found: dict[str, Any]) -> None:
        if clicks:
            set_props(
                "tag-request",
                {"data": {"role": "context", "tags": found["context"], "at": time.time()}},
            )


def _offer(text: str, action: str, button: str) -> Component:
    return notice(text, dbc.Button(action, id=button, size="sm", color="secondary"))
