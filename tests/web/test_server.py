import json
from http.client import HTTPConnection

import numpy as np
import pandas as pd
import pytest

from tkdash.web.figures.axis import bucket_size, time_axis


@pytest.fixture
def ask(server):
    def ask(method, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", int(server.port))
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        answer = response.status, response.read()
        connection.close()
        return answer

    return ask


def test_foreign_hosts_and_origins_are_refused(ask, server):
    assert ask("GET", "/")[0] == 200
    assert ask("GET", "/", Host=f"localhost:{server.port}")[0] == 200
    assert ask("GET", "/_dash-layout", Host="plant.example")[0] == 400
    for origin in ("http://plant.example", "null", "http://127.0.0.1:1"):
        assert ask("POST", "/uploads?name=a.csv&size=1", Origin=origin)[0] == 403
        assert ask("POST", "/_dash-update-component", "{}", Origin=origin)[0] == 403


def test_chunks_arrive_whole_and_in_order_or_not_at_all(ask, server, tmp_path):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    upload = json.loads(ask("POST", "/uploads", "name=../../a.csv&size=6", **form)[1])["id"]
    assert ask("PUT", f"/uploads/{upload}/0?offset=0", b"abc")[0] == 200
    assert ask("PUT", f"/uploads/{upload}/0?offset=4", b"ef")[0] == 400
    assert ask("PUT", f"/uploads/{upload}/0?offset=3", b"def")[0] == 200
    assert (tmp_path / "workspace" / "uploads" / upload / "0").read_bytes() == b"abcdef"
    assert ask("PUT", "/uploads/../0?offset=0", b"abc")[0] == 400
    assert b"larger than" in ask("POST", "/uploads", f"name=a.csv&size={10**11}", **form)[1]
    server.stop()
    server.start()
    assert not list((tmp_path / "workspace" / "uploads").iterdir())


def test_thinning_keeps_every_spike_and_breaks_at_gaps():
    values = np.random.default_rng(0).random(1_000_000)
    spikes = np.arange(500, 1_000_000, 7919)
    values[spikes], values[spikes + 1] = 50, np.nan
    axis = time_axis(pd.Index(np.r_[:600_000, 700_000:1_100_000]))
    rows, shown = axis.line(values, slice(0, 1_000_000), bucket_size(1_000_000))
    assert len(rows) < 1500
    assert set(spikes) <= set(rows)
    assert np.isnan(shown).sum() == 1
