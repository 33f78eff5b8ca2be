"""The proxy's decisions. The resolver and the dialer here only write down what they are asked."""

import pytest

from sandwatch.networks import AllowedNetworks
from sandwatch.policy.hosts import Destination
from sandwatch.runner.network.gate import Denied, Gate
from sandwatch.runner.network.mediator import Mask

PUBLIC = "93.184.216.34"
INTERNAL = [
    "127.0.0.1",
    "10.0.0.8",
    "100.64.0.1",
    "0.0.0.0",
    "::1",
    "fd00::1",
    "fec0::1",
    "::127.0.0.1",
    "::ffff:10.0.0.8",
    "::ffff:0:7f00:1",
    "64:ff9b::7f00:1",
    "64:ff9b:1::7f00:1",
    "2002:7f00:1::",
]
METADATA = [
    "169.254.169.254",
    "64:ff9b::a9fe:a9fe",
    "fd00:ec2::254",
    "fd00:ec2::23",
    "fd20:ce::254",
    "fd00:c1::a9fe:a9fe",
    "192.0.0.192",
    "168.63.129.16",
]


def ask(host, answers=(), networks=(), objection=""):
    """The refusal, the names resolved and the addresses dialled."""
    resolved, dialled = [], []
    gate = Gate(
        AllowedNetworks(["public", *networks]),
        lambda name: resolved.append(name) or answers,
        lambda address, port: dialled.append(address),
    )
    try:
        gate.connect(Destination(host, 443), lambda *_: objection)
    except Denied as denial:
        return denial.reason, resolved, dialled
    return "", resolved, dialled


def test_it_resolves_once_and_dials_the_address_that_it_judged():
    assert ask("a.test", ["10.0.0.8", PUBLIC]) == ("", ["a.test"], [PUBLIC])


def test_a_denied_name_is_never_looked_up():
    assert ask("a.test", [PUBLIC], objection="egress_cut") == ("egress_cut", [], [])


def test_a_toggle_that_comes_during_the_look_up_stops_the_dial():
    toggles, dialled = [], []
    gate = Gate(
        AllowedNetworks(["public"]),
        lambda name: toggles.append("egress_cut") or [PUBLIC],
        lambda address, port: dialled.append(address),
    )
    with pytest.raises(Denied, match="egress_cut"):
        gate.connect(Destination("a.test", 443), lambda *_: "".join(toggles))
    assert dialled == []


@pytest.mark.parametrize("address", INTERNAL + METADATA)
def test_an_internal_address_is_refused_by_name_and_by_number(address):
    assert ask("a.test", [address]) == ("internal_address", ["a.test"], [])
    assert ask(address) == ("internal_address", [], [])


def test_a_bare_or_internal_address_needs_its_network_listed():
    assert ask(PUBLIC) == ("bare_address", [], [])
    assert ask(PUBLIC, networks=["93.184.216.0/24"]) == ("", [], [PUBLIC])
    assert ask("a.test", ["10.0.0.8"], ["10.0.0.0/24"])[2] == ["10.0.0.8"]


@pytest.mark.parametrize("address", METADATA)
def test_no_list_of_networks_opens_a_metadata_service(address):
    assert ask("a.test", [address], ["0.0.0.0/0", "::/0"])[2] == []


@pytest.mark.parametrize("size", range(1, 12))
def test_a_secret_is_masked_wherever_the_stream_is_split(size):
    mask, text = Mask(b"abababac"), b"1 ababababac 2 abab"
    parts = [mask.feed(text[at : at + size]) for at in range(0, len(text), size)]
    assert b"".join(parts) + mask.rest() == b"1 ab******** 2 abab"
