"""An OPC UA server that plays the simulated grinding circuit, a row a second."""

import asyncio
import logging
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

from asyncua import Server, ua
from asyncua.crypto.permission_rules import User, UserRole

from tkdash.demos import grinding
from tkdash.demos.catalog import PLANT_LOGIN
from tkdash.errors import InputError
from tkdash.live.feeds.opcua_session import own_certificate

_URI = "urn:tkdash:demo-plant"
_PAST_ROWS = 230


class _OneUser:
    def get_user(
        self, _: object, username: str | None = None, password: str | None = None, **__: object
    ) -> User | None:
        return User(UserRole.User) if (username, password) == PLANT_LOGIN else None


def run_plant(port: int, folder: Path) -> None:
    """`folder` keeps its certificate, which a monitor expects to stay the same."""
    logging.getLogger("asyncua").setLevel(logging.CRITICAL)
    try:
        asyncio.run(_serve(port, folder))
    except OSError as error:
        raise InputError(f"The demo plant cannot start on port {port}: {error}") from error


async def _serve(port: int, folder: Path) -> None:
    server = Server(user_manager=_OneUser())
    await server.init()
    server.set_endpoint(address := f"opc.tcp://127.0.0.1:{port}")
    server.set_server_name("tkdash demo plant (simulated)")
    await server.set_application_uri(_URI)
    certificate, key = own_certificate(folder, _URI)
    await server.load_certificate(certificate)
    await server.load_private_key(key)
    server.set_security_policy([ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt])
    space = await server.register_namespace(f"{_URI}:tags")
    circuit = await server.nodes.objects.add_folder(space, "Grinding circuit")
    nodes = [
        await circuit.add_variable_with_id(
            ua.NodeId(tag.split()[0], space),
            ua.QualifiedName(tag, space),
            ua.Variant.from_python(0.0),
        )
        for tag in grinding.UNITS
    ]

    async def write(second: int, values: list[float]) -> None:
        for node, value in zip(nodes, values, strict=True):
            at = datetime.fromtimestamp(second, UTC)
            reading = ua.DataValue(ua.Variant.from_python(value), SourceTimestamp=at)
            await server.write_attribute_value(node.nodeid, reading)

    async with server:
        rows, start = enumerate(_rows(), int(time.time()) - _PAST_ROWS), int(time.time())
        await write(*next(rows))
        for node in nodes:
            await server.historize_node_data_change(node, timedelta(hours=1))
        for second, values in rows:
            await asyncio.sleep(max(second - time.time(), 0.002))
            await write(second, values)
            if second == start:
                print(
                    f"The simulated plant is at {address}. Login: {' / '.join(PLANT_LOGIN)}\n"
                    "In the dashboard, open Live and press “Connect the demo plant”.\n"
                    "Its first fault starts in a minute. Ctrl+C stops it.",
                    flush=True,
                )


def _rows() -> Iterator[list[float]]:
    """Some minutes of normal operation and then a fault, each fault in turn."""
    for seed, fault in enumerate(cycle(grinding.FAULTS), 100):
        run = grinding.simulate([("Low feed", grinding.FAULT_START + 90)], seed, fault)
        yield from run[list(grinding.UNITS)].to_numpy().tolist()
