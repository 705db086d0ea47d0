"""What a fit found."""

from dash import html
from dash.development.base_component import Component

from tkdash.errors import InputError
from tkdash.modeling.model import Model
from tkdash.web.components.basics import card, graph, heading, link_button, notice, with_unit
from tkdash.web.figures.assessment import predicted_against_measured
from tkdash.web.navigation import url
from tkdash.web.site import Site
from tkdash.web.vocabulary import POOR_Q2, statistics
from tkdash.workspace.shelf import Item
from tkdash.workspace.store import ModelDetails


def layout(site: Site, item: Item[ModelDetails], dataset_id: str | None) -> Component:
    try:
        model = site.workspace.model(item.id)
    except InputError as error:
        return html.Div([heading(item.name), notice(str(error), problem=True)])
    monitor = link_button("Monitor with this model", url("monitor", model=item.id, data=dataset_id))
    limits = f"{100 * model.settings.confidence:g}% {model.settings.limits} limits"
    return html.Div([
        heading(_judgement(model), f"{item.name}: {model.summary}, with {limits}.", monitor),
        html.Div(
            [*_predictions(model, item.details.units), _variance(model), _left_out(model)],
            className="tiles",
        ),
    ])  # fmt: skip


def _judgement(model: Model) -> str:
    if not model.quality:
        return "Ready to watch the process"
    tag, q2 = min(model.q2.items(), key=lambda item: item[1])
    if q2 < POOR_Q2:
        return f"Ready to watch the process, but it predicts {tag} poorly"
    return f"Ready. It predicts {min(q2, 0.999):.1%} of the variation in {tag}"


def _predictions(model: Model, units: dict[str, str]) -> list[Component]:
    assessment = model.assessment
    return [
        card(
            f"{tag}: Q² = {q2:.3f}",
            html.Small("On held-out blocks of time. 1 is perfect; 0 is no better than the mean."),
            graph(
                f"prediction-{position}",
                predicted_against_measured(
                    with_unit(tag, units),
                    assessment.measured[:, position],
                    assessment.predicted[:, position],
                ),
                height="240px",
            ),
        )
        for position, (tag, q2) in enumerate(model.q2.items())
    ]


def _variance(model: Model) -> Component:
    sizes = [f"{size} component{'s' * (size != 1)}" for size in model.detector.projection.sizes]
    rows = [
        html.Div([
            html.Div([html.Strong(term.symbol), html.Span(term.name), html.Strong(f"{share:.1%}")]),
            html.Div(html.Div(style={"width": f"{share:.2%}"}), className="bar"),
            html.Small(size),
        ], className="share")
        for term, share, size in zip(
            statistics(model).values(), model.assessment.variance, [*sizes, "the rest"], strict=True
        )
    ]  # fmt: skip
    return card("Variance in each subspace", *rows)


def _left_out(model: Model) -> Component:
    rows = [html.Tr([html.Th(tag), html.Td(reason)]) for tag, reason in model.left_out.items()]
    table = html.Div(html.Table(html.Tbody(rows)), className="left-out", tabIndex=0)
    return card(
        f"Tags left out: {len(rows) or 'none'}",
        table if rows else html.P("Every chosen tag is in the model.", className="muted"),
        *(html.Small(note) for note in model.notes),
    )
