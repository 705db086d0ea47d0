"""The standing changes, and what an engineer can do about them."""

from datetime import UTC, datetime, timedelta
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from tkdash.diagnosis.events import Event
from tkdash.diagnosis.log import Action, Entry
from tkdash.errors import InputError
from tkdash.web.access import visitor
from tkdash.web.site import Site
from tkdash.web.subject import Subject

_SHELVES = {"8 hours": 8, "a day": 24, "a week": 168, "a month": 720}
_MOST_LISTED = 30


def change_panel(subject: Subject, only: Event | None = None) -> Component:
    """The store `changes-noted` moves on with each deed, for the page to follow."""
    key = _key(only) if only else None
    return html.Div([
        html.Div(change_list(subject, key), id="changes"),
        dcc.Store(id="changes-of", data=subject.query | ({"only": key} if key else {})),
        dcc.Store(id="changes-noted", data=0),
    ])  # fmt: skip


def change_list(subject: Subject, only: int | None = None) -> Component | None:
    """Those that still stand, and then the latest that have ended."""
    entries = sorted(
        subject.change_entries(), key=lambda each: (not each.event.ongoing, -each.event.span[0])
    )
    if only is not None:
        entries = [each for each in entries if _key(each.event) == only]
    elif "live" in subject.query:
        entries = [each for each in entries if each.event.ongoing]
    if not entries:
        return None
    about = (
        "Accepting one makes it normal. The monitor stays as sensitive, and tells you if it grows."
    )
    rows = [_row(subject, each) for each in entries[:_MOST_LISTED]]
    title = html.Div([html.H2("Standing changes"), html.Small(about)], className="toolbar")
    return html.Section([title, html.Ul(rows, className="library changes")], className="panel")


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Output("changes", "children"),
        Output("changes-noted", "data"),
        Input({"change": ALL, "action": ALL, "hours": ALL}, "n_clicks"),
        State("changes-of", "data"),
        prevent_initial_call=True,
    )
    def note(clicks: list[int | None], query: dict[str, Any]) -> tuple[Any, int]:
        if not any(clicks):
            raise PreventUpdate
        button: Any = ctx.triggered_id
        subject = site.subject(query)
        entry = next(
            (each for each in subject.change_entries() if _key(each.event) == button["change"]),
            None,
        )
        if entry is None or button["action"] not in (
            "acknowledged",
            "accepted",
            "shelved",
            "undone",
        ):
            raise InputError("That change is no longer listed. Reload the page.")
        # A second click on the same button says nothing new.
        if button["action"] in _deeds(entry):
            until = (
                datetime.now(UTC) + timedelta(hours=button["hours"]) if button["hours"] else None
            )
            subject.logbook.add(
                subject.source, entry.event, visitor().name, [(button["action"], "")], until
            )
        return change_list(subject, query.get("only")), subject.logbook.count()


def _deeds(entry: Entry) -> list[Action]:
    if entry.state in ("Accepted", "Shelved"):
        return ["undone"]
    return (
        ["acknowledged", "shelved", "accepted"] if entry.state == "New" else ["shelved", "accepted"]
    )


def _key(event: Event) -> int:
    return round(1000 * event.span[0])


def _row(subject: Subject, entry: Entry) -> Component:
    def identity(action: Action, hours: int = 0) -> dict[str, Any]:
        return {"change": _key(entry.event), "action": action, "hours": hours}

    quiet: dict[str, Any] = {"size": "sm", "color": "secondary"}
    shelves = [
        dbc.DropdownMenuItem(f"For {text}", identity("shelved", hours))
        for text, hours in _SHELVES.items()
    ]
    controls = {
        "acknowledged": dbc.Button("Acknowledge", identity("acknowledged"), **quiet),
        "shelved": dbc.DropdownMenu(shelves, label="Shelve", align_end=True, **quiet),
        "accepted": dbc.Button("Accept", identity("accepted"), size="sm"),
        "undone": dbc.Button("Undo", identity("undone"), **quiet),
    }
    event, last = entry.event, entry.latest("acknowledged", "accepted", "shelved", "undone")
    when = (
        f"Stands since {event.period[0]}"
        if event.ongoing
        else f"Stood from {' to '.join(event.period)}"
    )
    facts = [when, event.mode and f"Mode “{event.mode}”", entry.state, last.byline if last else ""]
    text = [
        dcc.Link(event.finding, subject.address(event)),
        html.Small(". ".join(filter(None, facts))),
    ]
    tools = [controls[deed] for deed in _deeds(entry)] * visitor().is_engineer
    return html.Li(
        [html.Div(text), html.Span(tools, className="actions")],
        className=entry.state.lower() * event.ongoing,
    )
