"""The report card of a model, and the training stretches that it distrusted."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, ctx, html
from dash.development.base_component import Component
from msgspec.structs import replace

from tkdash.modeling.model import Model
from tkdash.modeling.report_card import ReportCard
from tkdash.web.components.basics import card
from tkdash.web.pages.configure.fitting import start_fit
from tkdash.web.site import Site
from tkdash.web.vocabulary import error_text

_MOST_LISTED = 30


def report_card(report: ReportCard, units: dict[str, str]) -> Component:
    figures = []
    if report.false_alarms is not None and report.events is not None:
        figures = [("False alarms", f"{report.false_alarms:.1%}")]
        figures.append((f"Events {report.events_per}", f"{report.events:,.1f}"))
        figures.append(
            ("Typical shift seen", f"{report.typical_shift:.2g} σ".replace("inf σ", "none"))
        )
        figures += [
            (f"Q² of {tag}" if len(report.later_q2) > 1 else "Q²", f"{q2:.2f}")
            for tag, q2 in report.later_q2.items()
        ]
    errors = [
        html.P([html.Strong(tag), f" is {error_text(each, units.get(tag, ''))}."])
        for tag, each in report.errors.items()
    ]
    return card(
        "Report card",
        html.Small("A fit on the first half of the rows, monitoring the second."),
        html.Div(
            html.Ul([html.Li([name, html.Strong(value)]) for name, value in figures]),
            className="readout",
        ),
        *errors,
        html.Ul([html.Li(line) for line in report.advice], className="findings"),
    )


def shifts(report: ReportCard, units: dict[str, str]) -> list[Component]:
    def row(tag: str, shift: tuple[float, float] | None) -> Component:
        cells = ["not seen", ""]
        if shift:
            cells = [f"{shift[0]:.3g} {units.get(tag, '')}", f"{shift[1]:.2g} σ"]
        return html.Tr([html.Th(tag), *map(html.Td, cells)])

    table = html.Table(html.Tbody([row(*item) for item in report.shifts.items()]))
    return [
        html.H3("Smallest shift that is seen"),
        html.Div(table, className="left-out shifts", tabIndex=0),
    ]


def suspect_stretches(model: Model, model_id: str) -> Component | None:
    rows = [
        html.Li([
            html.Div(first if first == last else f"{first} to {last}"),
            dbc.Button("Put back", {"model": model_id, "stretch": n}, color="secondary", size="sm"),
        ])
        for n, (first, last) in enumerate(model.suspect[:_MOST_LISTED])
    ]  # fmt: skip
    listed = html.Div(html.Ul(rows, className="library"), className="left-out")
    note = html.Small("They look like shutdowns or upsets. Putting one back fits a new model.")
    return card(f"Stretches left out: {len(model.suspect):,}", note, listed) if rows else None


def spoilers(report: ReportCard, model_id: str) -> Component | None:
    rows = [
        html.Li([
            html.Div(str(spoiler)),
            dbc.Button("Exclude", {"model": model_id, "spoiler": n}, color="secondary", size="sm"),
        ])
        for n, spoiler in enumerate(report.spoilers)
    ]  # fmt: skip
    note = html.Small("Excluding one fits a new model.")
    return (
        card("Stretches that dull the model", note, html.Ul(rows, className="library"))
        if rows
        else None
    )


def register(app: Dash, site: Site) -> None:
    @app.callback(Input({"model": ALL, "stretch": ALL}, "n_clicks"), prevent_initial_call=True)
    def put_back(clicks: list[int | None]) -> None:
        if any(clicks):
            button: Any = ctx.triggered_id
            item = site.workspace.models.get(button["model"])
            stretch, recipe = (
                site.workspace.model(item.id).suspect[button["stretch"]],
                item.details.recipe,
            )
            start_fit(
                site,
                item.details.dataset,
                replace(recipe, trusted=[*recipe.trusted, stretch]),
                item.name,
            )

    @app.callback(Input({"model": ALL, "spoiler": ALL}, "n_clicks"), prevent_initial_call=True)
    def exclude(clicks: list[int | None]) -> None:
        button: Any = ctx.triggered_id
        if any(clicks) and (item := site.workspace.models.get(button["model"])).details.card:
            recipe, period = (
                item.details.recipe,
                item.details.card.spoilers[button["spoiler"]].period,
            )
            start_fit(
                site,
                item.details.dataset,
                replace(recipe, excluded=[*recipe.excluded, period]),
                item.name,
            )
