"""serve, user and demo-plant."""

import argparse
import sys
from getpass import getpass

from tkdash.errors import InputError, missing_package
from tkdash.workspace.store import Workspace
lazy from tkdash.web.server import serve as run_server
lazy from tkdash.web.sharing import Sharing


def serve(options: argparse.Namespace) -> None:
    sharing = Sharing(
        options.login, options.proxy_header, options.proxy_address, options.public_url
    )
    run_server(
        options.workspace, options.host, options.port, sharing, open_browser=not options.no_browser
    )


def user(options: argparse.Namespace) -> None:
    accounts = Workspace(options.workspace).accounts
    if options.action != "list" and not options.name:
        raise InputError(f"Say which user to {options.action}.")
    if options.action == "add":
        accounts.put(options.name, options.role, None if options.no_password else _password())
    elif options.action == "remove":
        accounts.remove(options.name)
    for name, account in accounts.records.all().items():
        print(f"{name}: {account.role}")


def demo_plant(options: argparse.Namespace) -> None:
    try:
        from tkdash.demos.plant import run_plant
    except ModuleNotFoundError as error:
        raise missing_package(error, "The demo plant") from None
    run_plant(options.port, Workspace(options.workspace).folder / "demo-plant")


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass("Password: ")
    if getpass("Once more: ") != password:
        raise InputError("The two passwords differ.")
    return password
