"""Acknowledging, judging, naming and commenting."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from tkdash.diagnosis.log import Action, Entry
from tkdash.errors import InputError
from tkdash.web.access import visitor
from tkdash.web.navigation import Query
from tkdash.web.site import Site
from tkdash.workspace.logbook import LONGEST_NOTE
from tkdash.workspace.shelf import LONGEST_NAME

_BUTTONS: dict[Action, str] = {
    "acknowledged": "Acknowledge",
    "real": "Real",
    "false": "False alarm",
    "commented": "Save",
}


def layout(site: Site, entry: Entry) -> Component:
    known = sorted({note.text for note in site.workspace.logbook.named()})
    name = dbc.Input(
        id="note-name",
        value=entry.name,
        placeholder="A name, to know it again by",
        list="known-names",
        maxlength=LONGEST_NAME,
        size="sm",
    )
    text = dbc.Textarea(id="note-text", placeholder="A comment", maxlength=LONGEST_NOTE, size="sm")
    buttons = [
        dbc.Button(label, id=f"note-{action}", size="sm", color="secondary" if at else "primary")
        for at, (action, label) in enumerate(_BUTTONS.items())
    ]
    # A standing change is accepted or not, and is never a false alarm.
    if entry.event.parts:
        buttons[:3] = [html.Span(buttons[:3], hidden=True)]
    form = [
        html.Label([html.Span("Name", className="visually-hidden"), name]),
        html.Datalist([html.Option(value=each) for each in known], id="known-names"),
        html.Label([html.Span("Comment", className="visually-hidden"), text]),
        html.Div(buttons, className="actions"),
        dcc.Store(id="note-shown-name", data=entry.name),
    ]
    return html.Section(
        [
            html.H2(_title(entry), id="note-state"),
            html.Div(form, className="note-form") if visitor().is_engineer else None,
            html.Ul(_history(entry), id="note-history", className="library"),
        ],
        className="panel",
    )


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Output("note-state", "children"),
        Output("note-history", "children"),
        Output("note-text", "value"),
        Output("note-name", "value"),
        Output("note-shown-name", "data"),
        [Input(f"note-{action}", "n_clicks") for action in _BUTTONS],
        State("note-name", "value"),
        State("note-shown-name", "data"),
        State("note-text", "value"),
        State("inquiry", "data"),
        prevent_initial_call=True,
        running=[(Output(f"note-{action}", "disabled"), True, False) for action in _BUTTONS],
    )
    def save(*values: Any) -> tuple[Any, ...]:
        name, shown, text, query = values[-4:]
        action: Any = str(ctx.triggered_id).removeprefix("note-")
        name, text = " ".join((name or "").split()), (text or "").strip()
        # An untouched name is not sent, or it would undo one that another tab has given.
        said: list[tuple[Action, str]] = [("named", name)] if name != shown else []
        if text or action != "commented":
            said.append((action, text))
        if not said:
            raise InputError("Type a comment or a name first.")
        entry = _write(site, query, said)
        return _title(entry), _history(entry), "" if text else no_update, entry.name, entry.name


def _write(site: Site, query: Query, said: list[tuple[Action, str]]) -> Entry:
    subject = site.subject(query)
    subject.logbook.add(subject.source, subject.entry(query).event, visitor().name, said)
    return subject.entry(query)


def _title(entry: Entry) -> str:
    state = entry.state if entry.found or entry.notes else "No notes"
    return f"Log: {state.lower()}" + f", “{entry.name}”" * bool(entry.name)


def _history(entry: Entry) -> list[Component]:
    return [
        html.Li(html.Div([html.Small(note.byline), html.P(note.text, className="note")]))
        for note in reversed(entry.notes)
    ]
