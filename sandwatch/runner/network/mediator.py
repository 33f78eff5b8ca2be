"""Gives a sandbox stand-ins for credentials, and swaps in the real ones outside it."""

import base64
import re
import secrets
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from sandwatch.policy.hosts import Destination
from sandwatch.runner.network.gate import Denied

CREDENTIAL_MISUSED = "credential_misused"
TOKEN_SECONDS = 300

Header = tuple[bytes, bytes]

_TOKEN = re.compile(rb"sandwatch-stand-in-[0-9a-f]{32}")


@dataclass(frozen=True, kw_only=True)
class Credential:
    destination: Destination
    # Whether the proxy speaks TLS to it.
    secure: bool
    header: bytes
    prefix: bytes
    secret: bytes = field(repr=False)


class Mediator:
    """One call's tokens. No other call's proxy knows them, so they end with it at the latest."""

    def __init__(self, credentials: Mapping[str, Credential]) -> None:
        self._ends_at = time.time() + TOKEN_SECONDS
        self._by_token: dict[bytes, Credential] = {}
        self.environment: dict[str, str] = {}
        for name, credential in credentials.items():
            token = f"sandwatch-stand-in-{secrets.token_hex(16)}"
            self._by_token[token.encode()] = credential
            # Plain as far as the proxy, which could not read a header inside TLS.
            self.environment |= {
                f"{name.upper()}_TOKEN": token,
                f"{name.upper()}_URL": f"http://{credential.destination}",
            }

    def swap(
        self, destination: Destination, headers: Iterable[Header]
    ) -> tuple[list[Header], Credential | None]:
        """Raises Denied for a token that is unknown, has ended, or is for somewhere else."""
        kept, credential = [], None
        for name, value in headers:
            if not (token := _token_in(value)):
                kept.append((name, value))
                continue
            credential = self._by_token.get(token)
            in_time = time.time() < self._ends_at
            if not (credential and credential.destination == destination and in_time):
                raise Denied(CREDENTIAL_MISUSED)
        if credential is None:
            return kept, None
        # A server may echo the secret, and it could not be found in a packed or partial reply.
        unwanted = (credential.header.lower(), b"accept-encoding", b"range")
        return [
            *((name, value) for name, value in kept if name.lower() not in unwanted),
            (b"Accept-Encoding", b"identity"),
            (credential.header, credential.prefix + credential.secret),
        ], credential


class Mask:
    """Blots a secret out of a stream, and keeps its length."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._held = b""

    def whole(self, data: bytes) -> bytes:
        return data.replace(self._secret, b"*" * len(self._secret))

    def feed(self, data: bytes) -> bytes:
        """Holds back an ending that could be the secret's beginning."""
        data = self.whole(self._held + data)
        starts = range(max(len(data) - len(self._secret) + 1, 0), len(data))
        cut = next((at for at in starts if self._secret.startswith(data[at:])), len(data))
        self._held = data[cut:]
        return data[:cut]

    def rest(self) -> bytes:
        return self._held


def _token_in(value: bytes) -> bytes | None:
    scheme, _, rest = value.partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            value = base64.b64decode(rest)
    return found[0] if (found := _TOKEN.search(value)) else None
