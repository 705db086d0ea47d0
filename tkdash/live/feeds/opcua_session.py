"""Logging in to an OPC UA server, and finding its variables."""

import hashlib
import socket
import threading
from pathlib import Path
from urllib.parse import urlsplit

from asyncua import Client, ua
from asyncua.crypto import cert_gen, security_policies, uacrypto
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from tkdash.errors import InputError
from tkdash.files import replacing
from tkdash.live.settings import OpcUaSource

_MODES = {
    "sign and encrypt": ua.MessageSecurityMode.SignAndEncrypt,
    "sign": ua.MessageSecurityMode.Sign,
}
_POLICIES = [
    security_policies.SecurityPolicyAes256Sha256RsaPss,
    security_policies.SecurityPolicyBasic256Sha256,
    security_policies.SecurityPolicyAes128Sha256RsaOaep,
]
_MOST_BROWSED = 50_000
_BROWSED_AT_ONCE = 50
_CREATING = threading.Lock()


async def log_in(source: OpcUaSource, password: str, folder: Path) -> tuple[Client, str]:
    """The connected client, and the fingerprint of the server's certificate."""
    address = urlsplit(source.url)
    if address.scheme != "opc.tcp" or not address.hostname or address.username:
        raise InputError("Write the server as in opc.tcp://plc:4840, without a user or password.")
    if source.user and source.security == "none":
        raise InputError("A login needs a signed connection, or the password could be read.")
    client, fingerprint = Client(source.url, timeout=8), ""
    client.name, client.application_uri = "tkdash", "urn:tkdash:client"
    client.session_timeout = 60_000  # servers have few sessions, and a killed one must lapse soon
    if source.security != "none":
        fingerprint = await _secure(client, source, folder)
    if source.user:
        client.set_user(source.user)
        client.set_password(password)
    try:
        await client.connect()
    except ua.uaerrors.BadUserAccessDenied, ua.uaerrors.BadIdentityTokenRejected:
        raise InputError("The server refused this user and password.") from None
    except ua.uaerrors.BadSecurityChecksFailed, ua.uaerrors.BadCertificateUntrusted:
        raise InputError(f"Have the server trust tkdash's certificate, in {folder}.") from None
    return client, fingerprint


async def variables(client: Client) -> dict[str, str]:
    """Each variable's node id, and its path."""
    found, paths = {}, {client.nodes.objects.nodeid: ""}
    waiting = list(paths)
    while waiting and len(paths) < _MOST_BROWSED:
        some, waiting = waiting[:_BROWSED_AT_ONCE], waiting[_BROWSED_AT_ONCE:]
        for parent, result in await client.browse_nodes(list(map(client.get_node, some))):
            for child in result.References:
                node = ua.NodeId(child.NodeId.Identifier, child.NodeId.NamespaceIndex)
                is_part = child.NodeClass in (ua.NodeClass.Object, ua.NodeClass.Variable)
                is_property = child.ReferenceTypeId == ua.NodeId(ua.ObjectIds.HasProperty)
                if is_part and not is_property and node.NamespaceIndex and node not in paths:
                    paths[node] = f"{paths[parent.nodeid]} / {child.DisplayName.Text}".lstrip(" /")
                    waiting.append(node)
                    if child.NodeClass == ua.NodeClass.Variable:
                        found[node.to_string()] = paths[node]
    return found


def own_certificate(folder: Path, uri: str) -> tuple[Path, Path]:
    """Made once, and for ten years, as a new one has to be trusted by hand."""
    certificate, key = folder / "certificate.der", folder / "private-key.pem"
    with _CREATING:
        if not certificate.exists():
            folder.mkdir(mode=0o700, exist_ok=True)
            secret = cert_gen.generate_private_key()
            names = [x509.UniformResourceIdentifier(uri), x509.DNSName(socket.gethostname())]
            uses = [x509.OID_CLIENT_AUTH, x509.OID_SERVER_AUTH]
            made = cert_gen.generate_self_signed_app_certificate(secret, uri, {}, names, uses, 3650)
            for path, content in (
                (key, cert_gen.dump_private_key_as_pem(secret)),
                (certificate, made.public_bytes(Encoding.DER)),
            ):
                with replacing(path) as draft:
                    draft.write_bytes(content)
    return certificate, key


async def _secure(client: Client, source: OpcUaSource, folder: Path) -> str:
    mode, endpoints = _MODES[source.security], await client.connect_and_get_server_endpoints()
    offered = {e.SecurityPolicyUri: e for e in endpoints if e.SecurityMode == mode}
    policy = next((policy for policy in _POLICIES if policy.URI in offered), None)
    if policy is None:
        raise InputError(f"The server does not offer “{source.security}” with a current cipher.")
    theirs = uacrypto.der_from_x509(uacrypto.x509_from_der(offered[policy.URI].ServerCertificate))
    fingerprint = hashlib.sha256(theirs).hexdigest()
    if source.certificate.replace(":", "").lower() not in ("", fingerprint):
        raise InputError(
            f"The server's certificate has changed, to {fingerprint}. If that is expected, "
            "empty the certificate field in the settings."
        )
    certificate, key = own_certificate(folder, client.application_uri)
    await client.set_security(policy, certificate, key, server_certificate=theirs, mode=mode)
    return fingerprint
