"""What to move: sliders for the adjustable tags, and the smallest move back into specification."""

from typing import Any, NamedTuple

import dash_bootstrap_components as dbc
import numpy as np
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from tkdash.analytics.arrays import Array
from tkdash.analytics.quality.moves import Outcome, WhatIf
from tkdash.analytics.quality.prediction import chance_outside
from tkdash.diagnosis.quality import what_if
from tkdash.web.access import for_viewers, visitor
from tkdash.web.components.basics import card, field, notice, slider, tag_options
from tkdash.web.navigation import refresh
from tkdash.web.run import Run
from tkdash.web.site import Site
from tkdash.web.subject import Subject
from tkdash.web.vocabulary import plus_minus

_MOST_FOLLOWERS, _NOTICEABLE = 5, 0.1
_CAUTION = (
    "This rests on correlation in past data, and is no proof of cause. "
    "tkdash writes nothing to the plant."
)


class _Moment(NamedTuple):
    run: Run
    what_if: WhatIf
    ends: Array
    """Quality tags x (low, high)."""


def panel(site: Site, subject: Subject, run: Run, row: int) -> Component:
    model = run.model
    marked = site.workspace.adjustable.get(subject.model.details.family)
    marked = subject.model.details.recipe.adjustable if marked is None else marked
    adjustable = [tag for tag in marked if tag in model.tags]
    choice = dcc.Dropdown(
        tag_options((tag for tag in model.tags if tag not in model.context), run.descriptions),
        adjustable,
        multi=True,
        id="adjustable",
        placeholder="Choose the tags that you can move",
        disabled=not visitor().is_engineer,
    )
    stored = {"query": subject.query, "time": float(run.times[row]), "tags": adjustable}
    parts = [field("Adjustable tags", choice), dcc.Store(id="move-from", data=stored)]
    if adjustable:
        parts += _controls(_moment(site, stored), adjustable)
    return card("What to move", *parts, html.Small(_CAUTION))


def register(app: Dash, site: Site) -> None:
    sliders = {"move": ALL}

    @app.callback(
        Input("adjustable", "value"), State("move-from", "data"), prevent_initial_call=True
    )
    def mark(tags: list[str], stored: Any) -> None:
        site.workspace.adjustable.put(
            site.subject(stored["query"]).model.details.family, tags or []
        )
        refresh()

    @app.callback(
        Output("outcome", "children"),
        Output({"moved-to": ALL}, "children"),
        Input(sliders, "value"),
        State("move-from", "data"),
        prevent_initial_call=True,
    )
    @for_viewers
    def try_out(settings: list[float], stored: Any) -> tuple[Any, list[str]]:
        moment = _moment(site, stored)
        outcome = moment.what_if.outcome(np.array(settings))
        return _readout(moment, outcome), [
            _moved(moment, outcome, at) for at in moment.what_if.adjustable
        ]

    @app.callback(
        Output(sliders, "value"),
        Output("move-found", "children"),
        Input("find-move", "n_clicks"),
        Input("reset-move", "n_clicks"),
        State("move-from", "data"),
        prevent_initial_call=True,
    )
    @for_viewers
    def find(_: int, __: int, stored: Any) -> tuple[list[float], Component | None]:
        moment = _moment(site, stored)
        now = moment.what_if.settings
        if ctx.triggered_id == "reset-move":
            return now.tolist(), None
        if (settings := moment.what_if.smallest_move(moment.ends)) is None:
            text = (
                "No move of these tags gets back into specification within what the model has seen."
            )
            return now.tolist(), notice(text, problem=True)
        is_there = np.allclose(
            settings, now, rtol=0, atol=1e-3 * np.ptp(moment.what_if.ranges, axis=0)
        )
        return settings.tolist(), notice("No move is needed.") if is_there else None


def _moment(site: Site, stored: Any) -> _Moment:
    span = (stored["time"], stored["time"])
    run = site.subject(stored["query"]).run(span)
    row = run.rows_in(span).stop - 1
    mode = run.scored_by(np.array([row]))[0]
    ends = np.array([run.model.specification(tag)[mode] for tag in run.model.quality])
    return _Moment(run, what_if(run, row, stored["tags"]), ends)


def _controls(moment: _Moment, tags: list[str]) -> list[Component]:
    trial, sliders = moment.what_if, list[Component]()
    outcome = trial.outcome(trial.settings)
    for number, (low, high) in enumerate(trial.ranges.T.tolist()):
        step = 10.0 ** np.floor(np.log10((high - low) / 200 or 1))
        sliders += [
            html.Span(moment.run.named(tags[number])),
            slider({"move": number}, low, high, float(step), float(trial.settings[number])),
            html.Small(_moved(moment, outcome, trial.adjustable[number]), id={"moved-to": number}),
        ]
    has_limits = bool(np.isfinite(moment.ends).any())
    buttons = [
        dbc.Button("Find the smallest move", id="find-move", size="sm", disabled=not has_limits),
        dbc.Button("As it stands", id="reset-move", size="sm", color="secondary"),
        None if has_limits else html.Small("That needs a specification, in the model's settings."),
    ]
    return [
        html.Div(sliders, className="sliders moves"),
        html.Div(buttons, className="toolbar"),
        html.Div(id="move-found"),
        html.Div(_readout(moment, outcome), id="outcome", role="status"),
    ]


def _readout(moment: _Moment, outcome: Outcome) -> list[Component]:
    model, trial, lines = moment.run.model, moment.what_if, list[Component]()
    chances = chance_outside(
        outcome.predicted, outcome.margins, moment.ends, model.settings.confidence
    )
    for at, tag in enumerate(model.quality):
        value = plus_minus(
            outcome.predicted[at], outcome.margins[at], moment.run.units.get(tag, "")
        )
        chance = f", with a {chances[at]:.0%} chance of being off specification"
        lines.append(
            html.P(
                [
                    f"{tag} would settle at ",
                    html.Strong(value),
                    chance * (tag in model.specified_quality),
                    ".",
                ]
            )
        )
    ratios = [
        html.Li([f"{term.symbol} ÷ its limit", html.Strong(f"{ratio:.2f}{' ▲' * bool(ratio > 1)}")])
        for term, ratio in zip(model.method.statistics, outcome.ratios, strict=True)
    ]
    lines.append(html.Div(html.Ul(ratios), className="readout"))

    sizes = np.abs(trial.detector.normal.scaling.standardise(outcome.readings) - trial.row)
    sizes[trial.adjustable] = 0
    if followers := [at for at in np.argsort(-sizes)[:_MOST_FOLLOWERS] if sizes[at] > _NOTICEABLE]:
        listed = "; ".join(f"{model.tags[at]} {_moved(moment, outcome, at)}" for at in followers)
        lines.append(html.P(f"These follow: {listed}."))
    if not outcome.is_familiar:
        lines.append(notice("The model has not seen the plant run like this.", problem=True))
    return lines


def _moved(moment: _Moment, outcome: Outcome, at: int) -> str:
    scaling = moment.what_if.detector.normal.scaling
    digits = max(1 - int(np.floor(np.log10(scaling.scale[at]))), 0)
    before, after = (
        f"{each[at]:.{digits}f}" for each in (scaling.restore(moment.what_if.row), outcome.readings)
    )
    unit = moment.run.units.get(moment.run.model.tags[at], "")
    return f"{before} → {after} {unit}".removeprefix(f"{after} → ").strip()
