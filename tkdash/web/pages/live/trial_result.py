"""What trying a feed has shown, with each tag's name in the source to change."""

import dash_bootstrap_components as dbc
from dash import html
from dash.development.base_component import Component

from tkdash.live.setup import set_up
from tkdash.live.trial import FeedTrial
from tkdash.modeling.tags import listing
from tkdash.times import rough_duration
from tkdash.web.components.basics import card, notice
from tkdash.web.components.forms import control_id
from tkdash.web.site import Site

NAMES = "names"

_MOST_OFFERED = 5000


def trial_result(site: Site, trial: FeedTrial) -> Component:
    setup = set_up(site.workspace, trial.settings)
    step, notices = setup.lengths.step / 1000, [trial.warning]
    if trial.unmatched:
        names = [trial.settings.names.get(tag, tag) for tag in trial.unmatched]
        notices.append(f"The source has no {listing(names)}. Choose each one's name below.")
    elif not trial.latest:
        notices.append("It connects, but has no recent readings.")
    elif all(value != value for value, _ in trial.latest.values()):
        notices.append("Every reading is bad: it is no number, or its status is not a good one.")
    elif (youngest := min(age for _, age in trial.latest.values())) > setup.lengths.stale_after:
        notices.append(
            f"The latest reading is {rough_duration(youngest / 1000)} old, so the monitor will "
            "show as stale. If that is not so, check the time zone under Timing."
        )
    if trial.interval and trial.interval > 1.5 * step:
        notices.append(
            f"Readings come every {rough_duration(trial.interval)}, and the model learned from "
            f"rows {rough_duration(step)} apart. Each row will be judged alone, which sees less."
        )

    def row(tag: str) -> Component:
        name, cells = trial.settings.names.get(tag, tag), ["", ""]
        if tag in trial.latest:
            value, age = trial.latest[tag]
            when = f"{rough_duration(abs(age) / 1000)} {'ago' if age >= 0 else 'ahead'}"
            cells = [f"{value:.6g}" if value == value else "bad", when]
        choice = dbc.Input(
            id=control_id(NAMES, tag),
            value=name,
            list="offered",
            size="sm",
            invalid=tag in trial.unmatched,
        )
        label = html.Label([html.Span(tag, className="visually-hidden"), choice], className="w-100")
        return html.Tr([html.Th(tag), html.Td(label), *map(html.Td, cells)])

    head = html.Tr([html.Th(name) for name in ("Model's tag", "In the source", "Latest", "")])
    body = html.Tbody([row(tag) for tag in setup.tags])
    offered = [
        html.Option(value=name, label=label if label != name else None)
        for name, label in list(trial.offered.items())[:_MOST_OFFERED]
    ]
    return html.Div([
        *(notice(text, problem=True) for text in notices if text),
        card(
            f"Connected. The source has {len(trial.offered):,} tags",
            html.Table([html.Thead(head), body], className="table names"),
            html.Datalist(offered, id="offered"),
        ),
    ])  # fmt: skip
