"""Where notices of events and stale feeds are sent."""

import uuid
from typing import Any
from urllib.parse import urlsplit

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, html
from dash.development.base_component import Component

from tkdash.errors import InputError
from tkdash.live.channels import Channels, Mail, Notice
from tkdash.times import duration, duration_text
from tkdash.web.components import forms
from tkdash.web.components.basics import card, heading, link_button, notice
from tkdash.web.navigation import Query, refresh, url
from tkdash.web.site import Site

_FORM = "channels"


def layout(site: Site, query: Query) -> Component:
    notifier = site.runner.notifier
    channels = notifier.channels
    title = f"Notices go out by {' and '.join(channels.senders)}"
    hook = "It is sent a JSON POST."
    if channels.webhook:
        hook += f" The stored one is at {urlsplit(channels.webhook).hostname}."
    webhook = card(
        "Webhook",
        dbc.Switch(id="webhook-on", label="Send to a webhook", value=bool(channels.webhook)),
        forms.secret_field(
            _FORM, "webhook", "Address", is_stored=bool(channels.webhook), hint=hook
        ),
        forms.text_field(
            _FORM,
            "pause",
            "Least time between messages",
            duration_text(channels.pause),
            "On each channel. What happens meanwhile goes into the next one.",
        ),
    )
    password = forms.secret_field(_FORM, "password", "Password", is_stored=bool(channels.password))
    waiting = [
        notice(f"{len(notifier.waiting(channel))} are waiting. {problem}", problem=True)
        for channel, problem in list(notifier.problems.items())
    ]
    return html.Div([
        heading(
            title if channels.senders else "Notifications are off",
            "One is sent when an event starts, and when a feed goes stale or is back.",
            link_button("All monitors", url("live"), primary=False),
            dbc.Button("Send a test", id="notify-test", color="secondary"),
            dbc.Button("Save", id="notify-save"),
        ),
        html.Div(waiting, id="notify-result"),
        html.Div(
            [webhook, card("E-mail", *forms.struct_fields(channels.mail), password)],
            className="columns halves",
        ),
    ])  # fmt: skip


def register(app: Dash, site: Site) -> None:
    @app.callback(
        Output("notify-result", "children"),
        Input("notify-test", "n_clicks"),
        Input("notify-save", "n_clicks"),
        State("webhook-on", "value"),
        *forms.TYPED,
        running=[(Output("notify-test", "disabled"), True, False)],
        prevent_initial_call=True,
    )
    def apply(_: int, __: int, webhook_on: bool, *typed: Any) -> list[Component]:
        notifier = site.runner.notifier
        channels = _typed_channels(forms.typed(*typed), webhook_on, notifier.channels)
        if ctx.triggered_id == "notify-save":
            notifier.configure(channels)
            refresh()
            return []
        results = [] if channels.senders else [notice("Neither channel is filled in.")]
        for channel, send in channels.senders.items():
            try:
                send([Notice(uuid.uuid4().hex, "test", "tkdash", "This is a test.")])
                results.append(notice(f"The test was sent by {channel}."))
            except InputError as error:
                results.append(notice(str(error), problem=True))
        return results


def _typed_channels(values: forms.Values, webhook_on: bool, old: Channels) -> Channels:
    mail = forms.filled(Mail, values)
    webhook = values[_FORM, "webhook"].strip() or old.webhook * webhook_on
    if (webhook or webhook_on) and not webhook.lower().startswith(("http://", "https://")):
        raise InputError("The webhook's address must start with https:// or http://.")
    if mail.to and not (mail.sender and mail.server):
        raise InputError("E-mail needs a From address and a mail server.")
    if mail.user and mail.security == "none":
        raise InputError("A mail login needs STARTTLS or TLS, or the password could be read.")
    # A stored password is never sent to another server.
    password = values[_FORM, "password"] or old.password * (mail.server == old.mail.server)
    pause = duration(values[_FORM, "pause"], "The time between messages")
    return Channels(webhook, mail, password * bool(mail.user), pause)
