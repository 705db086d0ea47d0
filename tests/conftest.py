import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tkdash
from tkdash.demos import numerical, tennessee_eastman
from tkdash.demos.noise import wander
from tkdash.workspace.store import Workspace


@pytest.fixture(scope="session")
def public_data():
    """Other people's data, which is not in the repository. Tests that need it skip without it."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("TKDASH_PUBLIC_DATA", default))
    if not folder.is_dir():
        pytest.skip("TKDASH_PUBLIC_DATA names no folder")
    return folder


@pytest.fixture(scope="session")
def petrobras_csv():
    return tennessee_eastman.bibmon_folder() / "real_process_data" / "real_process_data.csv"


@pytest.fixture(scope="session")
def tep():
    """A Tennessee Eastman run by its fault, with the paper's tags; None is the training run."""
    columns = [*tennessee_eastman.PROCESS_TAGS, tennessee_eastman.QUALITY]
    return lambda fault: tennessee_eastman.load(fault).frame[columns]


@pytest.fixture
def normal():
    return numerical.simulate(200, seed=0)


@pytest.fixture(scope="session")
def model():
    return tkdash.fit(numerical.simulate(400, seed=0), quality=["y"])


@pytest.fixture(scope="session")
def simulate():
    """A steady plant, every ten minutes. Each tag has a mean of 50 and a deviation near 1."""

    def simulate(rows, seed=0, tags=10):
        random = np.random.default_rng(seed)
        causes = np.column_stack([wander(random, rows, 1, 8) for _ in range(3)])
        mixing = np.random.default_rng(tags).normal(size=(3, tags))
        values = causes @ (mixing / np.linalg.norm(mixing, axis=0))
        times = pd.date_range("2026-03-01", periods=rows, freq="10min")
        return pd.DataFrame(50 + values + random.normal(0, 0.2, values.shape), times).add_prefix(
            "t"
        )

    return simulate


class Server:
    """`tkdash serve` in a process of its own."""

    def __init__(self, folder, command=(sys.executable, "-m", "tkdash"), options=()):
        self.folder, self.command, self.port = folder, command, "0"
        self.options, self.log = options, folder / "server.log"
        self.start()

    def start(self):
        options = ["--no-browser", "--workspace", "workspace", "--port", self.port, *self.options]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", *options],
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        address = re.search(r"http://[\d.]+:(\d+)", self.process.stdout.readline())
        assert address, self.log.read_text()
        self.url, self.port = address[0], address[1]

    def stop(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def start_server(tmp_path):
    servers = []

    def start(**options):
        servers.append(Server(tmp_path, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
        assert "Traceback" not in server.log.read_text()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def workspace(tmp_path):
    """The one that `start_server` serves."""
    return Workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def until():
    """Wait for a condition, and give its value."""

    def until(condition, seconds=30):
        end = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < end, "it never happened"
            time.sleep(0.05)
        return value

    return until


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def receiver():
    """An HTTP server that keeps what is posted to it, and answers with its `status`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.posts += [body] * (server.status == 200)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.status = [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/hook/s3cret-token"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
