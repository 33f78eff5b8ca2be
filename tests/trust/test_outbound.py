import asyncio
import socket

import pytest

from sandwatch.networks import AllowedNetworks
from tests.support.receiver import receiving
from trust.errors import Invalid
from trust.http.outbound import MAX_REPLY_BYTES, CallFailed, checked_url, open_door


def post(url, seconds=30):
    async def call():
        async with open_door() as door:
            return await door.post(url, b"{}", {}, seconds=seconds)

    return asyncio.run(call())


@pytest.mark.parametrize(
    ("networks", "address", "allowed"),
    [
        ("public", "93.184.216.34", True),
        ("public", "10.0.0.5", False),
        ("public,10.0.0.0/8", "10.0.0.5", True),
        ("public", "::ffff:127.0.0.1", False),
        ("public", "64:ff9b::7f00:1", False),
        ("public", "2002:7f00:1::", False),
        ("0.0.0.0/0", "169.254.0.1", False),
        ("::/0", "fe80::1", False),
        ("0.0.0.0/0", "0.0.0.0", False),
        ("", "93.184.216.34", False),
    ],
)
def test_addresses_are_judged_without_dialling(networks, address, allowed):
    assert AllowedNetworks(networks.split(",")).allows(address) is allowed


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_an_address_outside_the_allowed_networks_is_never_dialled(settings, host):
    settings.ALLOWED_NETWORKS = ["public"]
    with receiving() as receiver, pytest.raises(CallFailed, match="SANDWATCH_ALLOWED_NETWORKS"):
        post(receiver.url.replace("127.0.0.1", host))
    assert receiver.calls == []


def test_redirects_are_not_followed_and_replies_are_capped():
    with receiving() as receiver:
        receiver.replies.append((307, {"Location": receiver.url}, b"x" * (MAX_REPLY_BYTES + 99)))
        reply = post(receiver.url)
    assert (reply.status, len(reply.body), len(receiver.calls)) == (307, MAX_REPLY_BYTES, 1)


def test_a_silent_server_times_out_and_the_error_leaves_out_the_path():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(CallFailed) as failure:
        post(f"http://127.0.0.1:{silent.getsockname()[1]}/private", seconds=0.05)
    assert str(failure.value) == "127.0.0.1 did not answer within 0.05 s"


@pytest.mark.parametrize(
    "url", ["example.com", "file:///tmp/x", "http://", "http://a:b/", "http://a/\n"]
)
def test_only_web_urls_pass(url):
    with pytest.raises(Invalid):
        checked_url(url)
