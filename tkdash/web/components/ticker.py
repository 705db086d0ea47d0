"""The clock of a page that follows the plant."""

import uuid
from typing import Any

from dash import Output, dcc, html
from dash.development.base_component import Component

_INTERVAL = 500


def ticker(name: str) -> Component:
    clock = dcc.Interval(id=f"{name}-clock", interval=_INTERVAL)
    return html.Div([clock, html.Div(heartbeat(), id=f"{name}-beat")])


def pausing(name: str) -> list[Any]:
    """The clock rests while an answer is awaited, so that a busy server is never asked twice."""
    return [(Output(f"{name}-clock", "disabled"), True, False)]


def heartbeat() -> Component:
    """Unless a newer one replaces it, its style brings it into view after some seconds."""
    warning = "No answer from tkdash. This page is out of date, and reloads when it can."
    return html.Div(html.Strong(warning), className="heartbeat", key=uuid.uuid4().hex)
