"""Reads a destination as an attacker might have spelt it, where policy would just refuse it."""

import re
import socket
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Literal
from urllib.parse import unquote

from publicsuffixlist import PublicSuffixList

from ingest.store.rows import storable
from sandwatch.policy.hosts import MAX_HOST_LENGTH, normalise_host

Address = IPv4Address | IPv6Address
Place = Literal["metadata", "internal", "bare"]

_SCHEME = r"(?:[a-z][a-z0-9+.-]*:)?[/\\]{2,}|https?:[/\\]"
_AUTHORITY = re.compile(rf"(?:{_SCHEME})?(?:[^/?#\\]*@)?([^/?#\\]*)")
_NUMERIC = re.compile(r"(?:0x[0-9a-f]*|[0-9]+)(?:\.(?:0x[0-9a-f]*|[0-9]+)){0,3}")
_SPELT_OUT = re.compile(r"(?:^|[.-])([0-9]{1,3}(?:[.-][0-9]{1,3}){3})$")
_METADATA_ADDRESSES = {
    ip_address(text)
    for text in ("169.254.169.254", "169.254.170.2", "100.100.100.200", "fd00:ec2::254")
}
_METADATA_NAMES = ("metadata", "metadata.google.internal", "metadata.goog", "instance-data")
_INTERNAL_SUFFIXES = ("localhost", "local", "internal", "localdomain", "home.arpa", "lan", "svc")
# Public names that resolve to the address written in them.
_ECHO_DOMAINS = ("nip.io", "sslip.io", "xip.io")
# IPv4-compatible and NAT64 addresses end in an IPv4 address.
_WRAPPERS = (ip_network("::/96"), ip_network("64:ff9b::/96"))


@lru_cache(maxsize=16384)
def host_of(destination: str) -> str:
    """In lower case, without scheme, user, port or path. An address gets its usual spelling."""
    text = _plain(destination.strip())
    authority = match[1] if (match := _AUTHORITY.match(text)) else text
    if authority.startswith("["):
        host = authority[1:].partition("]")[0]
    else:
        host = authority.partition(":")[0] if authority.count(":") == 1 else authority
    host = (host.partition("%")[0] if ":" in host else _plain(unquote(host))).rstrip(".")
    if address := _address(host):
        return str(address)
    with suppress(ValueError):
        return normalise_host(host)
    return host[-MAX_HOST_LENGTH:]


@lru_cache(maxsize=16384)
def domain_of(destination: str) -> str:
    """The part that someone registered, such as example.co.uk; else the whole host."""
    host = host_of(destination)
    return host if _address(host) else (_suffixes().privatesuffix(host) or host)


@lru_cache(maxsize=16384)
def place_of(destination: str) -> Place | None:
    """None for an ordinary public name."""
    host = host_of(destination)
    if address := _address(host) or _echoed(host):
        if address in _METADATA_ADDRESSES:
            return "metadata"
        return "bare" if address.is_global else "internal"
    if host in _METADATA_NAMES:
        return "metadata"
    is_internal = any(f".{host}".endswith(f".{suffix}") for suffix in _INTERNAL_SUFFIXES)
    return "internal" if is_internal else None


def _plain(text: str) -> str:
    """Clients ignore invisible characters. An escape may stand for NUL, which no row can hold."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("。", ".")
    if not folded.isascii():
        folded = "".join(char for char in folded if unicodedata.category(char) != "Cf")
    return storable(folded)


def _address(host: str) -> Address | None:
    with suppress(ValueError, OSError):
        if _NUMERIC.fullmatch(host):  # Octal, hex and short forms, as resolvers read them.
            return IPv4Address(socket.inet_aton(host))
        address = IPv6Address(host)
        if int(address) > 1 and any(address in network for network in _WRAPPERS):
            return IPv4Address(address.packed[-4:])
        return address.ipv4_mapped or address.sixtofour or address
    return None


def _echoed(host: str) -> Address | None:
    for domain in _ECHO_DOMAINS:
        if (prefix := host.removesuffix(f".{domain}")) != host:
            if spelt := _SPELT_OUT.search(prefix):
                return _address(spelt[1].replace("-", "."))
            label = prefix.rpartition(".")[2]
            version_6 = _address(label.replace("-", ":")) if "-" in label else None
            return version_6 or _address(f"0x{prefix[-8:]}")
    return None


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
