"""Small building blocks."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dash_bootstrap_components as dbc
from dash import dcc, html
from dash.development.base_component import Component

from tkdash.modeling.tags import described
from tkdash.web.figures.style import Figure
from tkdash.workspace.shelf import Item


def icon(name: str) -> Component:
    return html.I(className=f"bi bi-{name}")


def heading(title: str | Component, detail: str = "", *actions: Component) -> Component:
    """A page's first line, which answers the engineer's question."""
    text = html.Div([html.H1(title), html.P(detail)])
    return html.Div([text, html.Div(list(actions), className="actions")], className="heading")


def card(title: str, *children: Any, **properties: Any) -> Component:
    return html.Section([html.H2(title), *children], className="panel", **properties)


def link_button(text: str, address: str, *, primary: bool = True, small: bool = False) -> Component:
    return dcc.Link(text, address, className=_button_style(primary, small))


def download_link(text: str, address: str, *, small: bool = False) -> Component:
    return html.A([icon("download"), text], href=address, className=_button_style(False, small))


def _button_style(primary: bool, small: bool) -> str:
    return f"btn btn-{'primary' if primary else 'secondary'}{' btn-sm' * small}"


def field(label: str, control: Any, help_text: str = "") -> Component:
    caption = html.Label(label, htmlFor=control.id)
    return html.Div([caption, control, help_text and html.Small(help_text)], className="field")


def notice(text: Any, *more: Any, problem: bool = False) -> Component:
    return html.Div(
        [icon("exclamation-triangle-fill" if problem else "info-circle"), html.Span(text), *more],
        className="notice problem" if problem else "notice",
        role="alert" if problem else "status",
    )


def empty_state(title: str, text: str, action: str, address: str) -> Component:
    return html.Div([html.H1(title), html.P(text), link_button(action, address)], className="empty")


def graph(graph_id: str, figure: Figure | None = None, **style: str) -> Component:
    """Every chart comes from here, so that none offers to send its data to Plotly's cloud."""
    blank = {"layout": {"xaxis": {"visible": False}, "yaxis": {"visible": False}}}
    config: Any = {
        "showSendToCloud": False,
        "displayModeBar": False,
        "doubleClick": "autosize",
        "showTips": False,
    }
    return dcc.Graph(
        id=graph_id, figure=figure or blank, config=config, responsive=True, style=style
    )


def slider(
    slider_id: str | dict[str, int],
    low: float,
    high: float,
    step: float,
    value: float,
    *,
    disabled: bool = False,
) -> Component:
    """A slider that reports while it is dragged."""
    quiet: dict[str, Any] = {"marks": None, "allow_direct_input": False, "updatemode": "drag"}
    return dcc.Slider(low, high, step, value=value, id=slider_id, disabled=disabled, **quiet)


def item_options(items: Sequence[Item[Any]]) -> list[Any]:
    return [{"label": item.name, "value": item.id} for item in items]


def tag_options(tags: Iterable[str], descriptions: Mapping[str, str]) -> list[Any]:
    """So that a tag can be searched for by its description too."""
    return [{"label": described(tag, descriptions), "value": tag} for tag in tags]


def search_box(box_id: str) -> Component:
    box = dbc.Input(id=box_id, type="search", placeholder="Search tags and descriptions", size="sm")
    return html.Label(
        [html.Span("Search tags", className="visually-hidden"), box], className="search"
    )
