"""Destinations, and the rules that match them. Each host has one spelling here."""

import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import idna

from sandwatch.policy.bundle import ANY

DEFAULT_PORT = 443
MAX_HOST_LENGTH = 253

_SCHEME_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}
# Parsers disagree on where a backslash or a space ends the host, so a URL with one is no match.
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://(?:[^/?#\\\s@]*@)?([^/?#\\\s@]*)(?:[/?#].*)?", re.S)
_LABEL = re.compile(r"[a-z0-9_-]{1,63}")
# Resolvers read a name that ends like this as an address: 0x7f.1 is 127.0.0.1.
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")


class Destination(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{_bracketed(self.host)}:{self.port}"


class HostRule(NamedTuple):
    """One host, or with `*.` before it all its subdomains. A port of None is any."""

    host: str
    port: int | None

    def __str__(self) -> str:
        return f"{_bracketed(self.host)}:{self.port or ANY}"

    def covers(self, other: "Destination | HostRule") -> bool:
        below = self.host.startswith("*.") and other.host.endswith(self.host[1:])
        return (below or other.host == self.host) and self.port in (None, other.port)


def parse_destination(text: str) -> Destination | None:
    """Read `host`, `host:port` or a URL; None if it is none of these."""
    default = DEFAULT_PORT
    if url := _URL.fullmatch(text):
        default, text = _SCHEME_PORTS.get(url[1].lower(), 0), url[2]
    try:
        host, port = _split(text)
        return Destination(normalise_host(host), _port(str(default) if port is None else port))
    except ValueError:
        return None


@lru_cache(maxsize=16384)
def parse_rule(text: str, default_port: int | None = DEFAULT_PORT) -> HostRule:
    """Raises ValueError, with a message that does not quote the text."""
    if "/" in text:
        raise ValueError("a host has no scheme or path")
    host, port = _split(text)
    name = normalise_host(host.removeprefix("*."))
    if host.startswith("*."):
        if _address(name):
            raise ValueError("an IP address has no subdomains")
        name = f"*.{name}"
    return HostRule(name, default_port if port is None else None if port == ANY else _port(port))


def normalise_target(text: str) -> str:
    """The one spelling of a toggle's `host` or `host:port`. Raises ValueError."""
    rule = parse_rule(text.removeprefix("*."), None)
    return str(rule) if rule.port else rule.host


def is_allowed(destination: Destination | None, rules: Iterable[str]) -> bool:
    """A rule that cannot be read allows nothing."""
    if destination is not None:
        for rule in rules:
            with suppress(ValueError):
                if parse_rule(rule).covers(destination):
                    return True
    return False


def is_targeted(destination: Destination | None, target: str) -> bool:
    """A toggle takes in its host's subdomains, and any destination that cannot be read."""
    try:
        host, port = parse_rule(target, None)
    except ValueError:
        return destination is None
    return destination is None or any(
        HostRule(name, port).covers(destination) for name in (host, f"*.{host}")
    )


def normalise_host(host: str) -> str:
    """Lower case, in ASCII, with no final dot. Raises ValueError."""
    if len(host) > 4 * MAX_HOST_LENGTH:
        raise ValueError("the host is too long")
    host = (host.lower() if host.isascii() else _to_ascii(host)).removesuffix(".")
    if address := _address(host):
        return address
    labels = host.split(".")
    if len(host) > MAX_HOST_LENGTH or not all(map(_LABEL.fullmatch, labels)):
        raise ValueError("the host is not a valid name")
    if _NUMBER.fullmatch(labels[-1]):
        raise ValueError("an IPv4 address is four plain decimal numbers")
    return host


def _to_ascii(host: str) -> str:
    try:
        labels = idna.uts46_remap(host, std3_rules=False).split(".")
        return ".".join(one if one.isascii() else idna.alabel(one).decode() for one in labels)
    except ValueError:
        raise ValueError("the host is not a valid international name") from None


def _address(host: str) -> str | None:
    if "%" in host or not (":" in host or host[-1:].isdigit()):
        return None
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)


def _split(text: str) -> tuple[str, str | None]:
    if bracketed := re.fullmatch(r"\[([^\]]*:[^\]]*)\](?::(.*))?", text):
        return bracketed[1], bracketed[2]
    host, _, port = text.partition(":")
    return (host, port) if text.count(":") == 1 else (text, None)


def _port(text: str) -> int:
    if not (re.fullmatch(r"[0-9]{1,5}", text) and 0 < int(text) < 2**16):
        raise ValueError("a port is a number from 1 to 65535")
    return int(text)


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
