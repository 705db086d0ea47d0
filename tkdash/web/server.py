"""Serving the dashboard."""

import ipaddress
import logging
import webbrowser
from pathlib import Path

from waitress.server import create_server

from tkdash.errors import InputError
from tkdash.web.app import create_app
from tkdash.workspace.store import Workspace


def serve(folder: Path, host: str, port: int, *, open_browser: bool) -> None:
    address = _loopback(host)
    name = f"[{address}]" if ":" in address else address
    app = create_app(Workspace(folder), name)
    try:
        server = create_server(app.server, host=address, port=port, threads=8)
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on port {port} ({error}). tkdash may be running already; "
            "otherwise choose another with --port."
        ) from error
    # A page load queues more requests than there are threads, which is no cause for a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    url = f"http://{name}:{server.effective_port}/"  # type: ignore[union-attr]
    print(f"tkdash is running at {url} (Ctrl+C stops it)\nWorkspace: {folder}", flush=True)
    if open_browser:
        webbrowser.open(url)
    server.run()


def _loopback(host: str) -> str:
    try:
        address = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        address = None
    if address is None or not address.is_loopback:
        raise InputError(
            f"tkdash has no login, so it will not serve plant data on {host}. "
            "Use a loopback address, such as 127.0.0.1."
        )
    return str(address)
