"""Trends: any tags of a data set or a live monitor, with or without a model."""

from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import dash_bootstrap_components as dbc
import numpy as np
import pandas as pd
from dash import Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from tkdash.analytics.arrays import Array
from tkdash.diagnosis.companions import companions
from tkdash.errors import InputError
from tkdash.modeling.tags import described
from tkdash.web.access import for_viewers
from tkdash.web.components.basics import card, empty_state, graph, heading, link_button, tag_options
from tkdash.web.figures.axis import TimeAxis, zoomed_range
from tkdash.web.figures.distributions import against, histogram
from tkdash.web.figures.trend import overlaid, trend
from tkdash.web.navigation import Query, remember, url
from tkdash.web.site import Site
from tkdash.web.vocabulary import with_unit

_MOST_TAGS, _MOST_COMPANIONS = 12, 8
_VIEWS: Any = [{"label": "Stack", "value": "stack"}, {"label": "Overlay", "value": "overlay"}]


class _Source(NamedTuple):
    name: str
    frame: pd.DataFrame
    axis: TimeAxis
    units: dict[str, str]
    descriptions: dict[str, str]

    def label(self, tag: str) -> str:
        return f"{with_unit(tag, self.units)} {self.descriptions.get(tag, '')}".strip()

    def values(self, tag: str) -> Array:
        column = self.frame[tag]
        if isinstance(column.dtype, pd.CategoricalDtype):
            return np.where(column.isna(), np.nan, column.cat.codes)
        return column.to_numpy(dtype=np.float64)

    def rows(self, zoom: list[Any] | None) -> slice:
        return self.axis.rows_between(*zoom) if zoom else slice(0, len(self.frame))


def layout(site: Site, query: Query) -> Component:
    if not (query.keys() & {"data", "live"}):
        if not (datasets := site.workspace.datasets.all()):
            return empty_state("No data yet", "Trends need an export.", "Upload one", "/")
        query = query | {"data": datasets[0].id}
    place: Query = {key: query[key] for key in ("data", "live", "model") if key in query}
    source = _source(site, place)
    tags = list(source.frame.columns)
    asked = [tag for tag in map(unquote, query.get("tags", "").split(",")) if tag in tags]
    zoom = [query["from"], query["to"]] if query.keys() >= {"from", "to"} else None
    options = tag_options(tags, source.descriptions)
    view = dbc.RadioItems(
        _VIEWS,
        "overlay" if query.get("view") == "overlay" else "stack",
        id="trends-view",
        className="segments",
        inputClassName="btn-check",
        labelClassName="btn btn-secondary btn-sm",
    )
    tools = [
        dcc.Dropdown(
            options,
            asked or tags[:3],
            multi=True,
            id="trends-tags",
            placeholder="Search tags and descriptions",
        ),
        view,
    ]
    chart = [
        html.Div(tools, className="toolbar wide-search"),
        graph("trends", height="max(380px, 56vh)"),
    ]
    back = url("watch", **place) if "live" in place else url("monitor", **place)
    return html.Div([
        heading(
            f"Trends of {source.name}",
            "Drag to zoom, and double-click for all. The panels below are of the first tag.",
            link_button("Monitor", back, primary=False),
        ),
        html.Section(chart, className="panel"),
        html.Div(id="trends-more", className="tiles"),
        dcc.Store(id="trends-place", data=place),
        dcc.Store(id="trends-zoom", data=zoom),
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    place = State("trends-place", "data")

    @app.callback(
        Output("trends", "figure"),
        Output("trends-zoom", "data"),
        Input("trends-tags", "value"),
        Input("trends-view", "value"),
        Input("trends", "relayoutData"),
        State("trends-zoom", "data"),
        place,
    )
    @for_viewers
    def draw(tags: list[str], view: str, event: Any, zoom: Any, place: Query) -> tuple[Any, Any]:
        if ctx.triggered_id == "trends" and (
            zoomed_range(event) or "xaxis.autorange" in (event or {})
        ):
            zoom = zoomed_range(event)
        if len(tags or []) > _MOST_TAGS:
            raise InputError(f"{_MOST_TAGS} trends fit on the page. Take one away first.")
        source = _source(site, place)
        series = {source.label(tag): source.values(tag) for tag in tags or []}
        figure = trend(source.axis, series, None, source.rows(zoom), brushing=False)
        remember(_address(place, tags or [], zoom, view))
        return overlaid(figure) if view == "overlay" else figure, zoom

    @app.callback(
        Output("trends-more", "children"),
        Input("trends-zoom", "data"),
        State("trends-tags", "value"),
        place,
        prevent_initial_call=True,
    )
    @for_viewers
    def look_closer(zoom: Any, tags: list[str], place: Query) -> list[Component]:
        source = _source(site, place)
        return (
            _panels(source, tags, source.rows(zoom), place, zoom)
            if tags and len(source.frame)
            else []
        )


def _address(place: Query, tags: list[str], zoom: Any, view: str | None = None) -> str:
    listed = ",".join(quote(tag, safe=" ") for tag in list(dict.fromkeys(tags))[:_MOST_TAGS])
    ends = dict(zip(("from", "to"), map(str, zoom or ()), strict=False))
    return url("trends", **place, tags=listed, view=view, **ends)


def _source(site: Site, place: Query) -> _Source:
    if "live" in place:
        subject = site.subject(place)
        run = subject.run(None)
        if not run.rows:
            raise InputError("This monitor has no readings yet.")
        return _Source(subject.name, run.frame, run.axis, run.units, dict(run.descriptions))
    dataset = site.workspace.datasets.get(place["data"])
    details = dataset.details
    return _Source(dataset.name, *site.table(dataset.id), details.units, details.descriptions)


def _panels(
    source: _Source, tags: list[str], rows: slice, place: Query, zoom: Any
) -> list[Component]:
    first, alike = tags[0], companions(source.frame, tags[0], rows)[:_MOST_COMPANIONS]
    values, label = source.values(first)[rows], with_unit(first, source.units)
    panels = [
        card("Histogram", graph("trends-histogram", histogram(values, label), height="250px"))
    ]
    if second := next(iter([*tags[1:], *alike.index]), None):
        figure = against(
            values, source.values(second)[rows], (label, with_unit(second, source.units))
        )
        panels.append(card("Tag against tag", graph("trends-against", figure, height="250px")))

    lines = [
        html.Tr(
            [
                html.Th(
                    dcc.Link(
                        described(str(tag), source.descriptions),
                        _address(place, [first, str(tag), *tags], zoom),
                    )
                ),
                html.Td(f"{size:+.2f}"),
            ]
        )
        for tag, size in alike.items()
    ]
    table = html.Table(html.Tbody(lines), className="table results companions")
    note = "Rank correlation. Click one to add it." if lines else "No other tag moves with it here."
    return [*panels, card(f"Moves most like {first}", table, html.Small(note))]
