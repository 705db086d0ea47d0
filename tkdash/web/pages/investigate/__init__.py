"""Investigate: which tags moved, which moved first, and whether it has been seen before."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from tkdash.diagnosis.inquiry import Inquiry
from tkdash.diagnosis.log import overlap
from tkdash.web.access import for_viewers
from tkdash.web.components.basics import download_link, graph, heading, link_button, notice
from tkdash.web.components.changes import change_panel
from tkdash.web.figures.evidence import evidence
from tkdash.web.navigation import Query, go, remember, url
from tkdash.web.pages.investigate import notes, scatter
from tkdash.web.site import Site
from tkdash.web.subject import Subject
from tkdash.web.vocabulary import statistic_title

_BARS = 8
_TRENDS = 3
_KEY = (
    "Heat map: orange is high, blue is low, ◆ is when a tag moved. "
    "Trends: the grey band is normal, and the dotted line is what the other tags imply. "
    "Drag across to look at another stretch."
)


def layout(site: Site, query: Query) -> Component:
    subject, run, inquiry = site.inquiry(query)
    event = inquiry.entry.event
    actions = [
        link_button("Back to the charts", subject.url(subject.home, event.span), primary=False)
    ]
    if inquiry.rows.start == inquiry.rows.stop:
        gone = notice("The readings of this event are past their retention. Its record stays.")
        top = heading(event.headline, event.instrument, *actions)
        return html.Div([top, gone, notes.layout(site, inquiry.entry), _store(query)])

    actions += [
        *_whole_event(subject, inquiry),
        download_link("Report", url("download/report", **query)),
    ]
    facts = [
        f"{event.length}{f', peak {event.peak_text}' * (not event.parts)}.",
        event.mode and f"Mode “{event.mode}”.",
    ]
    tags = _trended(inquiry, query)
    names = ["health", *run.model.method.names]
    options: Any = [{"label": statistic_title(name), "value": name} for name in names]
    choice = dbc.Select(options, inquiry.statistic, id="statistic", size="sm")
    contributions = html.Section(
        [
            html.Div(html.Label([html.H2("Tags behind"), choice]), className="toolbar"),
            html.Div(_bars(inquiry, tags), id="contributions"),
        ],
        className="panel",
    )
    figure = graph("evidence", evidence(inquiry, run.axis, tags), height="max(560px, 72vh)")
    standing = change_panel(subject, event) if event.parts else None
    timeline = html.Div([figure, html.Small(_KEY)], className="panel")
    return html.Div([
        heading(inquiry.headline, " ".join(filter(None, [*facts, *inquiry.findings])), *actions),
        html.Div(
            [
                html.Div([contributions, notes.layout(site, inquiry.entry)]),
                html.Div([standing, timeline, scatter.layout()]),
            ],
            className="columns narrow-first",
        ),
        _store(query),
    ], className="investigate")  # fmt: skip


def register(app: Dash, site: Site) -> None:
    notes.register(app, site)
    scatter.register(app, site)

    @app.callback(
        Output("contributions", "children"),
        Output("evidence", "figure"),
        Output("inquiry", "data"),
        Input("statistic", "value"),
        Input({"bar": ALL}, "n_clicks"),
        State("inquiry", "data"),
        prevent_initial_call=True,
    )
    @for_viewers
    def choose(statistic: str, clicks: list[int | None], query: Query) -> tuple[Any, ...]:
        bar: Any = ctx.triggered_id
        if not (bar == "statistic" or any(clicks)):
            raise PreventUpdate
        query = query | {
            "statistic": statistic,
            "tag": "" if bar == "statistic" else str(bar["bar"]),
        }
        _, run, inquiry = site.inquiry(query)
        remember(url("investigate", **query))
        tags = _trended(inquiry, query)
        return _bars(inquiry, tags), evidence(inquiry, run.axis, tags), query

    @app.callback(
        Input("evidence", "selectedData"), State("inquiry", "data"), prevent_initial_call=True
    )
    @for_viewers
    def brush(selected: Any, query: Query) -> None:
        if selected and "range" in selected:
            subject, run, inquiry = site.inquiry(query)
            span = run.span(run.axis.rows_between(*selected["range"]["x"]))
            go(subject.url("investigate", span, statistic=inquiry.statistic))


def _store(query: Query) -> Component:
    return dcc.Store(id="inquiry", data=query)


def _whole_event(subject: Subject, inquiry: Inquiry) -> list[Component]:
    around = [event for event in subject.events() if overlap(event, inquiry.entry.event)]
    if inquiry.entry.found or len(around) != 1:
        return []
    return [link_button("The whole event", subject.address(around[0]), primary=False)]


def _trended(inquiry: Inquiry, query: Query) -> list[str]:
    """The leading tags, and first the one whose bar was clicked."""
    clicked = [
        tag for at, tag in enumerate(inquiry.record.model.tags) if str(at) == query.get("tag")
    ]
    return list(dict.fromkeys(clicked + inquiry.telling_tags))[:_TRENDS]


def _bars(inquiry: Inquiry, trended: list[str]) -> list[Component]:
    ranking, tags = inquiry.ranking[:_BARS], inquiry.record.model.tags
    longest = max((abs(each.share) for each in ranking), default=0) or 1
    return [
        html.Button(
            [
                html.Span(each.tag),
                html.Div(html.Div(style={"width": f"{abs(each.share) / longest / 2:.1%}"})),
                html.Small(f"{abs(each.share):.0%} {each.direction}"),
                html.Small(inquiry.record.descriptions.get(each.tag), className="described"),
            ],
            id={"bar": tags.index(each.tag)},
            className=f"contribution {each.direction}{' trended' * (each.tag in trended)}",
            title=f"Show the trend of {each.tag}",
        )
        for each in ranking
    ]
