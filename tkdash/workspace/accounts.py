"""Who may log in."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

from msgspec import Struct
from werkzeug.security import check_password_hash, generate_password_hash

from tkdash.errors import InputError
from tkdash.workspace.records import Records

Role = Literal["viewer", "engineer"]

_SHORTEST_PASSWORD = 10


class Account(Struct, frozen=True):
    role: Role
    password_hash: str
    """Empty for a person whom only a proxy vouches for."""


@dataclass(frozen=True)
class Accounts:
    """Letter case does not count in a name."""

    records: Records[Account]

    def put(self, name: str, role: Role, password: str | None) -> None:
        if not name.strip() or not name.isprintable():
            raise InputError("A user needs a name.")
        if password is not None and len(password) < _SHORTEST_PASSWORD:
            raise InputError(f"A password needs at least {_SHORTEST_PASSWORD} characters.")
        hashed = "" if password is None else generate_password_hash(password)
        self.records.put(user_name(name), Account(role, hashed))

    def get(self, name: str) -> Account | None:
        return self.records.get(user_name(name))

    def remove(self, name: str) -> None:
        if self.get(name) is None:
            raise InputError(f"There is no user {name!r}.")
        self.records.delete(user_name(name))

    def admits(self, name: str, password: str) -> bool:
        stored = account.password_hash if (account := self.get(name)) else ""
        # An unknown name takes as long as a known one.
        return check_password_hash(stored or _decoy(), password) and bool(stored)


def user_name(typed: str) -> str:
    return typed.strip().casefold()


@cache
def _decoy() -> str:
    return generate_password_hash("")
