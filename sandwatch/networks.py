"""Which addresses the server, or a runner's proxy, may call."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

Address = IPv4Address | IPv6Address

_NAT64 = ip_network("64:ff9b::/96")
_IPV4_COMPATIBLE = ip_network("::/96")
# `is_global` also accepts unassigned ranges, some of which translators use for IPv4 addresses.
_GLOBAL_UNICAST = ip_network("2000::/3")
# Those outside the link-local ranges.
_METADATA = {
    ip_address("fd00:ec2::254"),  # Amazon
    ip_address("fd00:ec2::23"),  # Amazon's credentials for pods
    ip_address("fd20:ce::254"),  # Google
    ip_address("fd00:c1::a9fe:a9fe"),  # Oracle
    ip_address("192.0.0.192"),  # Oracle's older cloud
    ip_address("100.100.100.200"),  # Alibaba
    ip_address("168.63.129.16"),  # Azure's host agent
}


class AllowedNetworks:
    """From CIDR ranges and the word `public`. An empty list allows nothing."""

    def __init__(self, entries: Iterable[str]) -> None:
        names = {entry.strip() for entry in entries} - {""}
        self._public = "public" in names
        self._networks = [ip_network(name, strict=False) for name in names - {"public"}]

    def allows(self, text: str, *, public: bool = True) -> bool:
        """With `public` off, only a listed range will do."""
        address = _unwrapped(ip_address(text))
        never = address.is_link_local or address.is_multicast or address.is_unspecified
        if never or address in _METADATA:
            return False
        listed = any(address in network for network in self._networks)
        routed = address.is_global and (address.version == 4 or address in _GLOBAL_UNICAST)
        return listed or (public and self._public and routed)


def _unwrapped(address: Address) -> Address:
    """An IPv4 address is judged as itself, in whichever IPv6 form it comes."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64 or (address in _IPV4_COMPATIBLE and int(address) > 1):
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
