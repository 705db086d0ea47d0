"""Sending notices by webhook and by e-mail."""

import smtplib
import ssl
from collections.abc import Callable
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from html import escape
from typing import Annotated, Literal

import msgspec
import requests
from msgspec import Struct

from tkdash.errors import InputError
from tkdash.live.settings import about

NoticeKind = Literal["event", "stale", "back", "refit", "test"]

_TIMEOUT = 10


class Notice(Struct, frozen=True):
    id: str
    """The same for the same matter, so that a receiver can drop a repeat."""
    kind: NoticeKind
    monitor: str
    text: str
    link: str = ""

    def __str__(self) -> str:
        return f"{self.monitor}: {self.text} {self.link}".strip()


class Mail(Struct, frozen=True):
    to: Annotated[str, about("To", "Addresses, with commas between. Empty for no e-mail.")] = ""
    sender: Annotated[str, about("From")] = ""
    server: Annotated[str, about("Mail server", "Such as mail.example.com:587")] = ""
    security: Annotated[Literal["STARTTLS", "TLS", "none"], about("Security")] = "STARTTLS"
    user: Annotated[str, about("User", "Empty for no login.")] = ""


class Channels(Struct, frozen=True):
    """The webhook's address and the password are secrets, and never go to a page."""

    webhook: str = ""
    mail: Mail = Mail()
    password: str = ""
    pause: float = 60
    """The least time between two messages on one channel, in seconds."""

    @property
    def senders(self) -> dict[str, Callable[[list[Notice]], None]]:
        chosen = {"webhook": (self.webhook, self._post), "e-mail": (self.mail.to, self._mail)}
        return {name: send for name, (is_on, send) in chosen.items() if is_on}

    def _post(self, notices: list[Notice]) -> None:
        # Chat services show `text`, and would take <...> in it for a mention or a link.
        text = escape("\n".join(map(str, notices)), quote=False)
        body = {"text": text, "notices": msgspec.to_builtins(notices)}
        try:
            answer = requests.post(self.webhook, json=body, timeout=_TIMEOUT, allow_redirects=False)
        except requests.RequestException as error:
            # Its own message would give the address away.
            raise InputError(f"The webhook cannot be reached ({type(error).__name__}).") from None
        if not 200 <= answer.status_code < 300:
            raise InputError(f"The webhook answered with status {answer.status_code}.")

    def _mail(self, notices: list[Notice]) -> None:
        mail, first, more = self.mail, notices[0], len(notices) - 1
        subject = f"{first.monitor}: {first.text}" + f" (and {more} more)" * bool(more)
        try:
            message = EmailMessage()
            message["From"], message["To"] = mail.sender, mail.to
            message["Subject"] = " ".join(subject.split())
            message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain="tkdash")
            message.set_content("\n\n".join(map(str, notices)))
            with self._connect() as server:
                if mail.security == "STARTTLS":
                    server.starttls(context=ssl.create_default_context())
                if mail.user:
                    server.login(mail.user, self.password)
                server.send_message(message)
        except (OSError, ValueError) as error:
            raise InputError(f"The e-mail was not sent: {error}") from None

    def _connect(self) -> smtplib.SMTP:
        host, _, port = self.mail.server.partition(":")
        if self.mail.security == "TLS":
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(host, int(port or 465), timeout=_TIMEOUT, context=context)
        usual = 25 if self.mail.security == "none" else 587
        return smtplib.SMTP(host, int(port or usual), timeout=_TIMEOUT)
