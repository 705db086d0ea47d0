"""Serving the dashboard, and running the live monitors beside it."""

import ipaddress
import logging
import signal
import sys
import webbrowser
from logging.handlers import RotatingFileHandler
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec.structs import replace
from waitress.server import create_server

from tkdash.errors import InputError
from tkdash.live.runner import Runner
from tkdash.web.app import create_app
from tkdash.web.sharing import Sharing
from tkdash.web.site import Site
from tkdash.workspace.store import Workspace

_LOG_BYTES, _OLD_LOGS = 5 * 2**20, 3


def serve(folder: Path, host: str, port: int, sharing: Sharing, *, open_browser: bool) -> None:
    workspace, address = Workspace(folder), _address(host)
    if not (address.is_loopback or sharing.is_on):
        sharing = replace(sharing, login=True)
    accounts = workspace.accounts.records.all().values()
    if sharing.login and not any(account.password_hash for account in accounts):
        raise InputError(
            f"Serving on {host} like this needs access control. Add an account with "
            "“tkdash user add NAME --role engineer”, use --proxy-header, or stay on loopback."
        )
    try:
        with FileLock(folder / "server.lock", timeout=0):
            _run(workspace, address, port, sharing, open_browser)
    except Timeout:
        raise InputError(f"Another tkdash is running on the workspace {folder}.") from None


def _run(
    workspace: Workspace,
    address: ipaddress.IPv4Address | ipaddress.IPv6Address,
    port: int,
    sharing: Sharing,
    open_browser: bool,
) -> None:
    _start_logging(workspace.folder / "tkdash.log")
    workspace.sweep()
    name = "127.0.0.1" if address.is_unspecified else str(address)
    name, runner = f"[{name}]" if ":" in name else name, Runner(workspace, sharing.public_url)
    app = create_app(Site(workspace, runner), name, sharing)
    try:
        server = create_server(app.server, host=str(address), port=port, threads=8)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {port} ({error}). tkdash may be running already; "
            "otherwise choose another with --port."
        ) from error
    url = f"http://{name}:{server.effective_port}/"  # type: ignore[union-attr]
    if not (address.is_loopback or sharing.origin.startswith("https")):
        logging.getLogger(__name__).warning("Without a TLS proxy, passwords travel unencrypted")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    runner.start()
    print(
        f"tkdash is running at {url} (Ctrl+C stops it)\nWorkspace: {workspace.folder}", flush=True
    )
    if open_browser:
        webbrowser.open(sharing.public_url or url)
    try:
        server.run()
    finally:
        runner.stop()


def _start_logging(path: Path) -> None:
    file = RotatingFileHandler(path, maxBytes=_LOG_BYTES, backupCount=_OLD_LOGS, encoding="utf-8")
    handlers: list[logging.Handler] = [logging.StreamHandler(), file]
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=handlers)
    logging.raiseExceptions = False  # a full disk is reported where it matters
    logging.getLogger("tkdash").setLevel(logging.INFO)
    # A page load queues more requests than there are threads, which is no cause for a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise InputError(f"--host takes an address such as 0.0.0.0, not {host!r}.") from None
