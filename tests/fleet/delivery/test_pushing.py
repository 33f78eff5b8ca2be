import msgspec
import pytest
from prometheus_client import REGISTRY

from fleet.states.models import Fleet
from sandwatch.control.messages import CONFIRM_PATH, POLL_PATH, PROOF_HEADER, proof
from sandwatch.control.state import state_hash
from sandwatch.signatures import Signed
from tests.support.control import HandRunner, disable, states, wait_until_confirmed
from tests.support.server import serving
from tests.support.waiting import wait_for
from trust.http.inbound import Response, Route
from trust.http.router import Router

KEY = bytes(range(32))


def pushes(outcome):
    return REGISTRY.get_sample_value("sandwatch_pushes_total", {"outcome": outcome}) or 0


def test_the_push_alone_applies_and_confirms_a_toggle(console):
    console.faults[POLL_PATH] = lambda request: Response(503, headers={"Retry-After": "300"})
    clients = [console.client(f"r-{number}", listen=True) for number in range(12)]
    wait_for(lambda: console.requests[POLL_PATH] == 12)
    wait_until_confirmed(disable())
    assert not any(client.check("shell").allowed for client in clients)
    assert Fleet.objects.get().pushed_revision == clients[0].revision


def test_the_poll_makes_up_for_a_dropped_push(console):
    console.faults["/dropped"] = lambda request: Response(502)
    client = console.client(listen=True, advertise=f"{console.url}/dropped")
    # A runner that has confirmed is not called, so hold that back until the call has been lost.
    console.faults[CONFIRM_PATH] = lambda request: Response(503)
    lost, toggle = pushes("unproven"), disable()
    wait_for(lambda: pushes("unproven") > lost)
    del console.faults[CONFIRM_PATH]
    wait_until_confirmed(toggle)
    assert not client.check("shell").allowed


@pytest.mark.parametrize("key", [KEY, bytes(32)], ids=["the runner", "the port's next owner"])
def test_only_the_runner_can_confirm_from_its_port(console, key):
    async def answer(request):
        signed = await request.json(Signed, 2**20)
        revision = msgspec.json.decode(signed.envelope.payload)["revision"]
        reply = Response.json({"instance": "i-1", "revision": revision, "hash": state_hash(signed)})
        reply.headers = {PROOF_HEADER: proof(key, "reply", reply.body)}
        return reply

    with serving(Router([Route("POST", "/", answer, tag="")], [], None)) as url:
        HandRunner(console, control={"url": url, "key": KEY})
        before, toggle = pushes("unproven"), disable()
        wait_for(lambda: pushes("unproven") > before or states(toggle) == {"r-1": "confirmed"})
    assert states(toggle) == {"r-1": "confirmed" if key == KEY else "pending"}
