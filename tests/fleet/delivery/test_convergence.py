"""Real clients, over real sockets, while things go wrong around them."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import requests

from fleet.runners.queries import list_runners
from fleet.toggles.actions import lift_toggle
from fleet.toggles.models import Toggle
from fleet.toggles.queries import rollout
from sandwatch.client import Client
from tests.support.control import disable, runner_token, states, wait_until_confirmed
from tests.support.waiting import wait_for
from trust.actors import SYSTEM
from trust.http.inbound import Response
from trust.tokens.actions import create_token


def test_a_fleet_converges_with_every_push_dropped(console):
    console.faults["/dropped"] = lambda request: Response(502)
    lossy = {"listen": True, "advertise": f"{console.url}/dropped"}
    clients = [console.client(f"r-{number}", **lossy) for number in range(10)]
    for _ in range(2):
        toggle = disable()
        wait_until_confirmed(toggle)
        assert rollout(SYSTEM, toggle).confirmed == 10
        assert not any(client.check("shell") for client in clients)
        wait_until_confirmed(lift_toggle(SYSTEM, toggle.pk))
        assert all(client.check("shell") for client in clients)
    assert console.requests["/dropped"]


def test_a_toggle_converges_while_300_short_lived_runners_come_and_go(console, tmp_path):
    steady = [console.client(f"steady-{number}", listen=True) for number in range(3)]
    tokens = [runner_token(f"job-{number}") for number in range(300)]
    clicked, finished = Event(), []

    def job(number):
        if number >= 200:
            assert clicked.wait(120)
        began_after_click = clicked.is_set()
        options = {"folder": tmp_path / str(number), "ephemeral": True, "start_timeout": 60}
        with Client(console.url, tokens[number], **options) as client:
            finished.append((began_after_click, client.check("shell").allowed))

    with ThreadPoolExecutor(6) as threads:
        jobs = threads.map(job, range(300))
        try:
            wait_for(lambda: len(finished) >= 100, seconds=120)
            toggle = disable()
        finally:
            clicked.set()
        wait_for(lambda: all(states(toggle)[f"steady-{n}"] == "confirmed" for n in range(3)))
        list(jobs)

    assert set(finished) - {(False, False)} == {(False, True), (True, False)}
    assert not any(client.check("shell") for client in steady)
    standing = rollout(SYSTEM, toggle)
    assert (standing.complete, standing.total, len(standing.departed)) == (True, 3, 300)
    assert not any(runner.error for runner in list_runners(SYSTEM))


def test_two_responders_acting_at_once_lose_neither_change(console, person):
    clients, together = [console.client("r-1", listen=True), console.client("r-2")], Barrier(2)
    tokens = {
        tool: create_token(SYSTEM, "user", person("responder", f"responder-{tool}").name)[1]
        for tool in ("shell", "fetch")
    }

    def click(tool):
        together.wait()
        return requests.post(
            f"{console.url}/api/v1/toggles",
            json={"kind": "disable_tool", "target": tool, "reason": "Abuse"},
            headers={"Authorization": f"Bearer {tokens[tool]}"},
            timeout=30,
        ).status_code

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(click, tokens)) == [201, 201]
    for toggle in Toggle.objects.all():
        wait_until_confirmed(toggle)
    assert not any(client.check(tool) for client in clients for tool in tokens)
