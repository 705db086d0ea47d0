"""What a fit found."""

import dash_bootstrap_components as dbc
from dash import html
from dash.development.base_component import Component

from tkdash.errors import InputError
from tkdash.modeling.model import Model
from tkdash.web.components.basics import card, graph, heading, link_button, notice
from tkdash.web.figures.assessment import predicted_against_measured
from tkdash.web.navigation import url
from tkdash.web.pages.configure import report
from tkdash.web.site import Site
from tkdash.workspace.shelf import Item
from tkdash.workspace.store import ModelDetails


def layout(site: Site, item: Item[ModelDetails], dataset_id: str | None) -> Component:
    try:
        model = site.workspace.model(item.id)
    except InputError as error:
        return html.Div([heading(item.name), notice(str(error), problem=True)])
    address = {"model": item.id, "data": dataset_id}
    actions = [link_button("Monitor with this model", url("monitor", **address))]
    actions.insert(0, link_button("Go live", url("feed", model=item.id), primary=False))
    if model.quality and (data := dataset_id or item.details.dataset):
        actions.insert(
            0, link_button("Quality", url("quality", model=item.id, data=data), primary=False)
        )
    if model.method.shared:
        actions.insert(
            0, link_button("Subspaces and weights", url("subspaces", **address), primary=False)
        )
    limits = f"{100 * model.settings.confidence:g}% {model.settings.limits} limits"
    report_card, units = item.details.card, item.details.units
    headline = report_card.headline if report_card else "Imported without its training data"
    tiles = [
        report.report_card(report_card, units) if report_card else None,
        *_predictions(model, units),
        _variance(model),
        _tags(model, report.shifts(report_card, units) if report_card else []),
        report.spoilers(report_card, item.id) if report_card else None,
        report.suspect_stretches(model, item.id),
    ]
    return html.Div([
        heading(headline, f"{item.name}: {model.summary}, with {limits}.", *actions),
        html.Div(tiles, className="tiles"),
    ])  # fmt: skip


def _predictions(model: Model, units: dict[str, str]) -> list[Component]:
    where = "About each mode's mean. Q² of the worst mode, on" if len(model.modes) > 1 else "On"
    return [
        card(
            f"{tag}: Q² = {q2:.3f}",
            html.Small(f"{where} held-out time. 1 is perfect; 0 is no better than the mean."),
            graph(
                f"prediction-{position}",
                predicted_against_measured(units.get(tag, ""), model.assessments, position),
                height="240px",
            ),
        )
        for position, (tag, q2) in enumerate(model.q2.items())
    ]


def _variance(model: Model) -> Component:
    def shares(code: int) -> list[Component]:
        sizes = model.monitor.detectors[code].projection.sizes
        counts = [f"{size} component{'s' * (size != 1)}" for size in sizes] + ["the rest"]
        return [
            html.Div([
                html.Div([html.Strong(term.symbol), html.Span(term.title), f"{share:.1%}"]),
                html.Div(html.Div(style={"width": f"{share:.2%}"}), className="bar"),
                html.Small(count),
            ], className="share")
            for term, share, count in zip(
                model.method.statistics, model.assessments[code].variance, counts, strict=True
            )
        ]  # fmt: skip

    if len(model.modes) < 2:
        return card("Variance in each subspace", *shares(0))
    tabs = [
        dbc.Tab(shares(code), label=f"{mode}", tab_id=str(code))
        for code, mode in enumerate(model.modes)
    ]
    return card("Variance in each subspace", dbc.Tabs(tabs, active_tab="0"))


def _tags(model: Model, shifts: list[Component]) -> Component:
    rows = [
        html.Tr([html.Th(tag), html.Td(reason + "; still watched" * (tag in model.inputs))])
        for tag, reason in model.left_out.items()
    ]
    table = html.Div(html.Table(html.Tbody(rows)), className="left-out", tabIndex=0)
    return card(
        f"Tags left out: {len(rows) or 'none'}",
        table if rows else html.P("Every chosen tag is in the model.", className="muted"),
        *(html.Small(note) for note in model.notes),
        *shifts,
    )
