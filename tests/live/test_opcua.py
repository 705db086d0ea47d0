import asyncio
import time
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
import pytest
from asyncua import Server, ua
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.sync import ThreadLoop
from msgspec.structs import replace

from tkdash import InputError
from tkdash.live.feeds.opcua_session import own_certificate
from tkdash.live.readings import NEVER, Readings
from tkdash.live.settings import OpcUaSource
from tkdash.live.setup import set_up
from tkdash.live.trial import try_feed

STEP = 200


class Controller:
    """An OPC UA server with a login. In the row of time t, every tag reads t in steps."""

    def __init__(self, tags, port, folder):
        self.tags, self.url, self.folder = tags, f"opc.tcp://127.0.0.1:{port}", folder
        self.bad, self.frozen, self.loop = False, False, ThreadLoop()
        self.loop.start()

    def get_user(self, _, username=None, password=None, certificate=None):
        return User(UserRole.User) if (username, password) == ("reader", "s3cret") else None

    def start(self, history=True):
        self.loop.post(self._start(history))

    def stop(self):
        self.loop.loop.call_soon_threadsafe(self.playing.cancel)
        self.loop.post(self.server.stop())

    async def _start(self, history):
        self.server = server = Server(user_manager=self)
        await server.init()
        server.set_endpoint(self.url)
        certificate, key = own_certificate(self.folder, server.get_application_uri())
        await server.load_certificate(certificate)
        await server.load_private_key(key)
        area = await server.nodes.objects.add_folder(2, "Area")
        nodes = [await area.add_variable(2, tag.upper(), 0.0) for tag in self.tags]
        await server.start()
        for node in nodes if history else ():
            await server.historize_node_data_change(node)
        self.playing = asyncio.create_task(self._play(nodes))

    async def _play(self, nodes):
        while True:
            step = int(time.time() * 1000) // STEP + 1
            await asyncio.sleep(step * STEP / 1000 - time.time())
            for position, node in enumerate([] if self.frozen else nodes):
                code = ua.StatusCodes.UncertainSensorNotAccurate if self.bad and not position else 0
                at = datetime.fromtimestamp(step * STEP / 1000, UTC)
                value = ua.DataValue(
                    ua.Variant.from_python(float(step)), ua.StatusCode(code), SourceTimestamp=at
                )
                await self.server.write_attribute_value(node.nodeid, value)


@pytest.fixture
def controller(plant, free_port, tmp_path):
    controller = Controller(plant.model.tags, free_port, tmp_path / "server")
    yield controller
    controller.stop()
    controller.loop.stop()


@pytest.fixture
def settings(plant, controller):
    return plant.settings(OpcUaSource(controller.url, "reader"), step="200ms", stale_after="2s")


def test_login_status_codes_and_catching_up(plant, workspace, runner, controller, settings, until):
    controller.start()
    with pytest.raises(InputError, match="refused this user"):
        try_feed(workspace, settings, "wrong")
    trial = try_feed(workspace, settings, "s3cret")
    assert f"Area / {plant.model.tags[0].upper()}" in trial.offered.values()
    assert not trial.unmatched

    key = runner.save("", trial.settings, "s3cret")
    until(lambda: not runner.worker(key).is_stale)
    runner.pause(key, True)
    controller.bad = True
    time.sleep(1.5)
    controller.bad = False
    runner.pause(key, False)
    worker, resumed = runner.worker(key), time.time() * 1000
    until(lambda: worker.pulse.last_row > resumed + 1000)

    frame = plant.stored(worker.history)[0][plant.model.tags][5:]
    steps = frame.index.as_unit("ms").asi8 // STEP
    assert (np.diff(steps) == 1).all()
    # A busy machine may make the server skip a step, whose row then holds the one before.
    assert np.isin(steps - frame.iloc[:, 1], [0, 1, 2]).all()
    assert np.mean(steps == frame.iloc[:, 1]) > 0.7
    assert 4 <= frame.iloc[:, 0].isna().sum() <= 12

    controller.frozen = True
    until(lambda: worker.is_stale)


def test_it_reconnects_invents_no_rows_and_notices_another_certificate(
    plant, workspace, runner, controller, settings, until, tmp_path
):
    controller.start(history=False)
    pinned = try_feed(workspace, settings, "s3cret").settings
    worker = runner.worker(runner.save("", pinned, "s3cret"))
    until(lambda: not worker.is_stale)
    controller.stop()
    until(lambda: worker.pulse.problem and worker.is_stale)
    down = time.time()
    controller.start(history=False)
    until(lambda: not worker.is_stale)
    assert not [
        at for at in plant.stored(worker.history)[0].index if -1 < at.timestamp() - down < 0
    ]

    other = replace(pinned, source=replace(pinned.source, certificate="00" * 32))
    with pytest.raises(InputError, match="certificate has changed"):
        try_feed(workspace, other, "s3cret")
    unsigned = replace(pinned, source=replace(pinned.source, security="none"))
    with pytest.raises(InputError, match="password could be read"):
        try_feed(workspace, unsigned, "s3cret")


def test_a_node_that_the_server_refuses_is_a_missing_reading(workspace, controller, settings):
    controller.start(history=False)
    matched = try_feed(workspace, settings, "s3cret").settings
    names = matched.names | {controller.tags[0]: "ns=2;s=retired"}
    with closing(set_up(workspace, replace(matched, names=names)).open_feed("s3cret")) as feed:
        feed.read(NEVER)
        time.sleep(1.5)
        readings = Readings.joined([feed.read(NEVER).readings for _ in range(3)])
    refused, others = (readings.values[readings.tags == tag] for tag in (0, 1))
    assert len(refused) >= len(others) > 0
    assert np.isnan(refused).all()
