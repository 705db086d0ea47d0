"""Drift and versions: whether the model is still current, and how to make it so."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, State, dcc, html
from dash.development.base_component import Component

from tkdash.analytics.arrays import stretches
from tkdash.diagnosis.drift import MOVED, Drift, drift
from tkdash.diagnosis.log import false_alarms
from tkdash.diagnosis.upkeep import recent_normal
from tkdash.errors import InputError
from tkdash.progress import Progress
from tkdash.web.access import visitor
from tkdash.web.components.basics import card, graph, heading, link_button
from tkdash.web.components.job_panel import job_panel
from tkdash.web.figures.evidence import heat_map, tag_axis
from tkdash.web.figures.style import base_layout
from tkdash.web.navigation import Query, go
from tkdash.web.pages.upkeep import comparison, history
from tkdash.web.pages.upkeep.history import waiting_refit
from tkdash.web.run import Run
from tkdash.web.site import Site
from tkdash.web.subject import Subject, span_of, span_text

_DRIFT_TAGS = 12
_RECENT = "recent"


def layout(site: Site, query: Query) -> Component:
    subject = site.subject(query)
    run = subject.run(None)
    store = dcc.Store(id="upkeep", data=subject.query)
    versions = history.layout(site, subject)
    if "candidate" in query:
        return html.Div([comparison.layout(site, subject, query["candidate"]), versions, store])
    found = drift(run, subject.entries())
    back = link_button("Back to the charts", subject.url(subject.home), primary=False)
    return html.Div([
        heading(*_summary(found, subject), back),
        waiting_refit(site, subject),
        job_panel(site.jobs.get(query["job"])) if "job" in query else None,
        html.Div(
            [html.Div([_drift_map(found, run) if found else None, versions]), _refit(subject, run)],
            className="columns wide-first",
        ),
        store,
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    history.register(app, site)

    @app.callback(
        Input("refit", "n_clicks"),
        State("refit-periods", "value"),
        State("upkeep", "data"),
        prevent_initial_call=True,
    )
    def refit(_: int, chosen: list[str], query: Query) -> None:
        subject = site.subject(query)
        run = subject.run(None)
        # Read again, in case somebody has since marked one of them real.
        spans = [span_of({"during": text}) for text in chosen if text != _RECENT]
        periods = [rows for rows in _false_periods(subject, run) if run.span(rows) in spans]
        recent = recent_normal(run, subject.entries()) if _RECENT in chosen else None
        if not (periods or recent):
            raise InputError("Tick what the refit is to take in.")
        added = "; ".join(
            [" to ".join(run.period(rows)) for rows in periods]
            + ["recent operation"] * bool(recent)
        )
        story = f"{visitor().name} added to version {subject.model.details.version}: {added}"
        frames = [run.frame.iloc[rows] for rows in periods] + ([recent.rows] if recent else [])
        offsets = recent.offsets if recent else {}

        def work(progress: Progress) -> str:
            candidate = site.versions.refit(subject.model.id, frames, story, progress, offsets)
            return subject.url("upkeep", candidate=candidate)

        go(subject.url("upkeep", job=site.jobs.start("Refitting the model", work).id))


def _summary(found: Drift | None, subject: Subject) -> tuple[str, str]:
    if found is None:
        return "Too few normal rows to tell", "Rows in an event count once it is marked false."
    basis = (
        f"{subject.name}: {found.normal_share:.0%} of the rows count as normal, which are those "
        "outside events and those marked as false alarms."
    )
    moved = [f"{tag} ({size:+.1f} σ)" for tag, size in found.moved.items()]
    if not moved:
        return "Normal operation is where the model learned it", basis
    more = f" and {len(moved) - 2} more" if moved[2:] else ""
    return f"Normal operation has moved: {', '.join(moved[:2])}{more}", basis


def _drift_map(found: Drift, run: Run) -> Component:
    tags = list(found.lately.index[:_DRIFT_TAGS])
    heat = heat_map(run.axis.x(found.blocks), tags, found.medians[tags].to_numpy(), 2 * MOVED)
    margin = {"l": 190, "r": 12, "t": 4, "b": 38}
    axes = {"xaxis": run.axis.layout, "yaxis": tag_axis(tags) | {"zeroline": False}}
    figure = {"data": [heat], "layout": base_layout(margin=margin, dragmode=False, **axes)}
    return card(
        "Each tag against its training mean",
        graph("drift", figure, height=f"{60 + 22 * len(tags)}px"),
        html.Small(f"Orange is high, blue is low. Over {MOVED} σ in the last quarter is a move."),
    )


def _false_periods(subject: Subject, run: Run) -> list[slice]:
    marked = false_alarms(run, subject.logbook.notes(subject.source))
    return [slice(*rows) for rows in stretches(marked).tolist()]


def _refit(subject: Subject, run: Run) -> Component:
    if not subject.model.details.dataset:
        why = "This model came without its training data. Fit it here to be able to refit it."
        return card("Refit", html.P(why, className="muted"))
    options: Any = [
        {
            "label": f"{' to '.join(run.period(rows))} ({rows.stop - rows.start:,} rows)",
            "value": span_text(run.span(rows)),
        }
        for rows in _false_periods(subject, run)
    ]
    ticked = [option["value"] for option in options]
    if recent := recent_normal(run, subject.entries()):
        accepted = f", with the accepted changes in {', '.join(recent.offsets)}" * bool(
            recent.offsets
        )
        options.append(
            {"label": f"The last {len(recent.rows):,} normal rows{accepted}", "value": _RECENT}
        )
        ticked += [_RECENT] * bool(recent.offsets)
    how = html.P(
        "A refit takes in what you have accepted, and the periods that you have marked as false "
        "alarms. For a live monitor, one is prepared after 90 days or three accepted tags.",
        className="muted field",
    )
    button = dbc.Button("Refit and compare", id="refit", disabled=not options)
    return card(
        "Refit",
        how,
        dbc.Checklist(options, ticked, id="refit-periods", className="field"),
        button if visitor().is_engineer else None,
    )
