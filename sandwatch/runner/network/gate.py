"""Decides where a connection may go, and dials the very address that it judged."""

import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from ipaddress import ip_address

from sandwatch.networks import AllowedNetworks
from sandwatch.policy.hosts import Destination

BARE_ADDRESS = "bare_address"
INTERNAL_ADDRESS = "internal_address"
DIAL_SECONDS = 10
_MAX_ADDRESSES = 4

# Why policy refuses so many more bytes to a destination. Empty if it does not.
Objection = Callable[[Destination, int], str]


class Denied(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def resolve_by_system(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def dial_by_system(address: str, port: int) -> socket.socket:
    return socket.create_connection((address, port), DIAL_SECONDS)


@dataclass(frozen=True)
class Gate:
    networks: AllowedNetworks
    resolve: Callable[[str], Sequence[str]] = resolve_by_system
    dial: Callable[[str, int], socket.socket] = dial_by_system

    def refusal(self, destination: Destination, objection: Objection) -> str:
        """All that can be told without a DNS query, which could itself carry data out."""
        if reason := objection(destination, 0):
            return reason
        host = destination.host
        if _is_address(host) and not self.networks.allows(host, public=False):
            return BARE_ADDRESS if self.networks.allows(host) else INTERNAL_ADDRESS
        return ""

    def connect(self, destination: Destination, objection: Objection) -> socket.socket:
        """Raises Denied, or OSError if the host cannot be reached."""
        if reason := self.refusal(destination, objection):
            raise Denied(reason)
        host, port = destination
        addresses = [host] if _is_address(host) else self.resolve(host)
        failure: Exception = Denied(INTERNAL_ADDRESS)
        for address in list(filter(self.networks.allows, addresses))[:_MAX_ADDRESSES]:
            if reason := objection(destination, 0):  # A look-up or a dial can outlast a toggle.
                raise Denied(reason)
            try:
                return self.dial(address, port)
            except OSError as error:
                failure = error
        raise failure


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
