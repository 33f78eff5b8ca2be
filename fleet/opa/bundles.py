"""A state as a signed OPA bundle, which owns the `sandwatch` root and nothing else."""

import base64
import gzip
import hashlib
import io
import json
import tarfile
from importlib.resources import files

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, utils

from fleet.opa.document import state_document
from sandwatch.control.state import State
from trust import keys

# The bundle's name and root, and the id of its key.
NAME = "sandwatch"

_POLICY = {
    f"{NAME}/{name}": (files("fleet.opa") / "rego" / name).read_bytes()
    for name in ("decision.rego", "hosts.rego")
}
# Part of each ETag, so that an upgrade's policy is sent even though the state is the same.
POLICY_DIGEST = hashlib.sha256(b"".join(_POLICY.values())).hexdigest()[:12]


def signing_scope(fleet: str, runner: str) -> str:
    """OPA checks this against its configuration, and so refuses another runner's bundle."""
    return f"{fleet}/{runner}"


def build_bundle(state: State, runner: str) -> bytes:
    manifest = {"revision": str(state.revision), "roots": [NAME], "rego_version": 1}
    members = {
        ".manifest": _canonical(manifest),
        f"{NAME}/state/data.json": _canonical(state_document(state, runner)),
        **_POLICY,
    }
    listed = [
        {"name": name, "hash": hashlib.sha256(content).hexdigest(), "algorithm": "SHA-256"}
        for name, content in members.items()
    ]
    token = _jwt({"files": listed, "scope": signing_scope(state.fleet, runner)})
    return _archive({".signatures.json": _canonical({"signatures": [token]}), **members})


def _canonical(value: object) -> bytes:
    """OPA hashes JSON as Go would write it again: compact, sorted, and with these two escapes."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    return text.replace("\u2028", r"\u2028").replace("\u2029", r"\u2029").encode()


def _jwt(claims: object) -> str:
    header = {"alg": "ES256", "kid": NAME, "typ": "JWT"}
    signed = f"{_base64(_canonical(header))}.{_base64(_canonical(claims))}"
    der = keys.opa_key().sign(signed.encode(), ec.ECDSA(hashes.SHA256()))
    signature = b"".join(half.to_bytes(32) for half in utils.decode_dss_signature(der))
    return f"{signed}.{_base64(signature)}"


def _base64(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def _archive(members: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), compresslevel=1)
