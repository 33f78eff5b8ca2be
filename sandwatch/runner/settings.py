"""What the operator of one machine decides. The bundle, which the console signs, does the rest."""

import os
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from sandwatch.networks import AllowedNetworks
from sandwatch.policy.bundle import Name
from sandwatch.policy.hosts import parse_destination
from sandwatch.runner.network.mediator import Credential
from sandwatch.runner.tools.definition import Identifier, Tool
from sandwatch.runner.tools.shipped import NARROW, SHELL

Positive = Annotated[int, Meta(ge=1, le=10**9)]

_SHORTEST_SECRET = 8


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt limit must not pass for one that is set."""


class ProxyLimits(Section, frozen=True, kw_only=True):
    """For each call."""

    connections: Positive = 16
    requests_per_minute: Positive = 300
    kib_per_second: Positive = 20 * 1024


class ArtifactLimits(Section, frozen=True, kw_only=True):
    file_kib: Positive = 4 * 1024
    session_mib: Positive = 32
    total_mib: Positive = 256
    minutes: Positive = 60


class CredentialSetting(Section, frozen=True, kw_only=True):
    url: Annotated[str, Meta(pattern=r"^https?://[^/?#@]+/?\Z")]
    # Read for each call, so that rotation needs no restart.
    secret_file: Annotated[str, Meta(pattern="^/")]
    tools: tuple[Name, ...]
    # Empty for all.
    tenants: tuple[Name, ...] = ()
    header: Annotated[str, Meta(pattern=r"^[A-Za-z0-9-]+\Z")] = "Authorization"
    prefix: Annotated[str, Meta(pattern=r"^(?:[!-~][ -~]*)?\Z")] = "Bearer "

    def load(self) -> Credential:
        """Raises ValueError."""
        try:
            secret = Path(self.secret_file).read_text("utf-8-sig", errors="replace").strip()
        except OSError as error:
            raise ValueError(f"cannot read {self.secret_file}: {error.strerror}") from None
        if len(secret) < _SHORTEST_SECRET or not (secret.isascii() and secret.isprintable()):
            raise ValueError(f"{self.secret_file} must hold one line of 8 or more ASCII characters")
        if not (destination := parse_destination(self.url)):
            raise ValueError(f"{self.url} names no host")
        return Credential(
            destination=destination,
            secure=self.url.startswith("https:"),
            header=self.header.encode(),
            prefix=self.prefix.encode(),
            secret=secret.encode(),
        )


class Settings(Section, frozen=True, kw_only=True):
    # For sandboxes, when the runner is root.
    user: str = "nobody"
    shell: bool = False
    concurrent_calls: Positive = 8
    # Holds in observe mode, and with no bundle, when the bundle's budgets do not.
    calls_per_session: Positive = 1000
    probe_minutes: Positive = 15
    # Internal ranges that an allowed host may resolve to, and that may be named by address.
    allowed_networks: tuple[str, ...] = ()
    proxy: ProxyLimits = ProxyLimits()
    artifacts: ArtifactLimits = ArtifactLimits()
    credentials: dict[Identifier, CredentialSetting] = {}
    tools: dict[Name, Tool] = {}

    def __post_init__(self) -> None:
        self.networks()
        for name, credential in self.credentials.items():
            credential.load()
            if unknown := set(credential.tools) - self.all_tools().keys():
                raise ValueError(f"credential {name} names the unknown tool {min(unknown)}")

    def networks(self) -> AllowedNetworks:
        return AllowedNetworks(["public", *self.allowed_networks])

    def all_tools(self) -> dict[str, Tool]:
        return NARROW | ({"shell": SHELL} if self.shell else {}) | self.tools

    def credentials_for(self, tool: str, tenant: str) -> dict[str, Credential]:
        return {
            name: each.load()
            for name, each in self.credentials.items()
            if tool in each.tools and (not each.tenants or tenant in each.tenants)
        }


def read_settings(path: os.PathLike[str] | None) -> Settings:
    """Raises ValueError, which names the file and the key."""
    if path is None:
        return Settings()
    try:
        data = Path(path).read_bytes()
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        return msgspec.convert(tomllib.loads(text), Settings)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise ValueError(f"{path}: {error}") from None
