"""Quality: the prediction against the lab, what drives it, why it moved, and what to move."""

from typing import Any

import numpy as np
from dash import Dash, Input, State, dcc, html
from dash.development.base_component import Component

from tkdash.diagnosis.quality import why_it_moved
from tkdash.errors import InputError
from tkdash.web.access import for_viewers
from tkdash.web.components.basics import card, empty_state, graph, heading, link_button
from tkdash.web.components.status import prediction_text
from tkdash.web.figures import quality as figures
from tkdash.web.figures.axis import zoomed_range
from tkdash.web.navigation import Query, go, url
from tkdash.web.pages.quality import drivers, moves
from tkdash.web.run import Run
from tkdash.web.site import Site
from tkdash.web.subject import Subject, span_of
from tkdash.web.vocabulary import error_text

_MOST_CAUSES = 8


def layout(site: Site, query: Query) -> Component:
    subject, run, rows = _in_view(site, query)
    if not run.model.quality:
        fit = url("configure", data=query.get("data"))
        return empty_state(
            "This model predicts no quality", "It needs a quality tag.", "Fit one", fit
        )
    tag = query.get("tag", run.model.quality[0])
    if tag not in run.model.quality:
        raise InputError(f"This model does not predict {tag}.")
    scored = rows.start + np.flatnonzero(~np.isnan(run.column(f"{tag}_predicted")[rows]))
    if not scored.size:
        text = "The plant was stopped, or most of its readings were missing."
        return empty_state(
            "Nothing is predicted here", text, "Back to the charts", subject.url(subject.home)
        )

    first, last, during = int(scored[0]), int(scored[-1]), query.get("during")
    others = [
        link_button(other, url("quality", **subject.query, tag=other, during=during), primary=False)
        for other in run.model.quality
        if other != tag
    ]
    back = link_button("Back to the charts", subject.url(subject.home), primary=False)
    key = (
        "Grey: the prediction and its interval. Blue: lab results, at their sample's time. Dashed: "
        "the specification. Drag to choose two moments; double-click for all."
    )
    chart = graph("quality", figures.against_the_lab(run, tag, rows), height="250px")
    left = [drivers.table(run, tag, last), _why(run, tag, first, last)]
    panels = [html.Div(left), moves.panel(site, subject, run, last)]
    return html.Div([
        heading(
            prediction_text(run, last, tag),
            f"Predicted for {run.axis.text(last)}. {_trust(run, tag)}",
            *others,
            back,
        ),
        html.Section([chart, html.Small(key)], className="panel"),
        html.Div(panels, className="columns halves"),
        dcc.Store(id="quality-view", data=query),
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    moves.register(app, site)

    @app.callback(
        Input("quality", "relayoutData"), State("quality-view", "data"), prevent_initial_call=True
    )
    @for_viewers
    def zoom(event: dict[str, Any] | None, query: Query) -> None:
        subject, run, _ = _in_view(site, query)
        if ends := zoomed_range(event):
            go(subject.url("quality", run.span(run.axis.rows_between(*ends)), tag=query.get("tag")))
        elif "xaxis.autorange" in (event or {}):
            go(subject.url("quality", tag=query.get("tag")))


def _in_view(site: Site, query: Query) -> tuple[Subject, Run, slice]:
    subject, span = site.subject(query), span_of(query) if "during" in query else None
    run = subject.run(span)
    return subject, run, run.rows_in(span) if span else slice(0, run.rows)


def _trust(run: Run, tag: str) -> str:
    errors, sentences = run.checks[tag].errors, []
    if tag in run.model.poorly_predicted:
        sentences.append("The process tags say little about it, so this cannot tell what moves it.")
    if errors:
        sentences.append(f"On this data it is {error_text(errors, run.units.get(tag, ''))}.")
    if not run.checks[tag].rows.size:
        sentences.append("This data has no lab results to correct it.")
    if wild := int(run.checks[tag].wild.sum()):
        sentences.append(f"Wild results, crossed out and not used: {wild:,}.")
    return " ".join(sentences)


def _why(run: Run, tag: str, first: int, last: int) -> Component:
    parts, unit = why_it_moved(run, tag, first, last), run.units.get(tag, "")
    before, after = run.column(f"{tag}_predicted")[[first, last]]
    if rest := parts[_MOST_CAUSES:]:
        parts = [*parts[:_MOST_CAUSES], ("All others", sum(size for _, size in rest))]
    return card(
        f"Why it moved by {after - before:+.3g} {unit}",
        html.Small(f"From {run.axis.text(first)} to {run.axis.text(last)}."),
        graph(
            "quality-causes",
            figures.causes([(run.named(name), size) for name, size in parts], unit),
            height=f"{50 + 22 * len(parts)}px",
        ),
    )
