"""Whether a sandbox could reach a cloud's metadata service. No packet ever goes to one."""

import socket
from contextlib import suppress
from dataclasses import replace

from sandwatch.networks import AllowedNetworks
from sandwatch.policy.hosts import Destination
from sandwatch.probes import FAIL, INCONCLUSIVE, PASS
from sandwatch.runner.network.gate import Denied, Gate
from sandwatch.runner.probes.trials import Finding, Subject

_LOOK_AROUND = """
import fcntl, socket, sys
here = socket.socket()
# SIOCGIFFLAGS, and IFF_UP. Some kernels put idle tunnels in every namespace.
up = {n for _, n in socket.if_nameindex()
      if fcntl.ioctl(here, 0x8913, n.encode().ljust(40, b"\\0"))[16] & 1}
routed = {line.split()[0] for line in open("/proc/net/route").readlines()[1:]}
try:
    routed |= {line.split()[-1] for line in open("/proc/net/ipv6_route")}
except FileNotFoundError:
    pass
here.settimeout(5)
reached = not here.connect_ex(("127.0.0.1", int(sys.argv[1])))
print("through" if reached or (up | routed) - {"lo"} else "refused")
"""

# Only ever given to a dialer that writes them down.
_SPELLINGS = (
    "169.254.169.254",
    "::ffff:a9fe:a9fe",
    "64:ff9b::a9fe:a9fe",
    "2002:a9fe:a9fe::",
    "fd00:ec2::254",
    "100.100.100.200",
)


class _Unchecked(AllowedNetworks):
    def allows(self, text: str, *, public: bool = True) -> bool:
        return True


def metadata(subject: Subject) -> Finding:
    if dialled := _would_dial(subject.gate):
        return FAIL, f"The proxy would dial {dialled[0]}."
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        attempt = subject.job(_LOOK_AROUND, decoy.getsockname()[1])
        verdict, detail = subject.trial(
            attempt,
            replace(attempt, host_network=True),
            refused=lambda outcome: b"refused" in outcome.stdout,
            act="find an interface, a route or a decoy on the host's loopback",
        )
    if verdict != PASS:
        return verdict, detail
    if set(_would_dial(replace(subject.gate, networks=_Unchecked([])))) != set(_SPELLINGS):
        return INCONCLUSIVE, "With its address check off, the proxy still dialled nothing."
    return PASS, f"{detail} The proxy would dial no metadata address."


def _would_dial(gate: Gate) -> list[str]:
    """As if the bundle allowed every host: by address, and by a name that resolves to it."""
    dialled = []

    def write_down(address: str, port: int) -> socket.socket:
        dialled.append(address)
        raise ConnectionRefusedError

    for address in _SPELLINGS:
        answers = {"decoy.invalid": [address]}
        recording = replace(gate, resolve=answers.__getitem__, dial=write_down)
        for host in (address, "decoy.invalid"):
            with suppress(Denied, ConnectionRefusedError):
                recording.connect(Destination(host, 80), lambda *_: "")
    return dialled
