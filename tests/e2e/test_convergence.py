"""Changes reach runners in processes of their own, while things go wrong around them."""

import select
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from threading import Event

import pytest
import requests

from tests.support.install import bearer
from tests.support.policy import source
from tests.support.runner import Host
from tests.support.threads import at_once
from tests.support.waiting import wait_for

# The server's clock is out of a test's reach, so this stands in for waiting out a lease.
AGE_LEASES = """
import sys
from console.commands.install import opened_install
with opened_install():
    from django.db.models import F
    from fleet.runners.models import LEASE, Lease
    Lease.objects.filter(runner__name__in=sys.argv[1:]).update(renewed_at=F("renewed_at") - LEASE)
"""


@pytest.fixture
def new_host(install):
    install.up()
    with ExitStack() as running:

        def start():
            host = Host(install.url, install.folder)
            running.callback(host.kill)
            return host

        yield start


@pytest.fixture
def unreachable(new_host):
    """A runner's options with which every push goes to a port that never answers."""
    with socket.create_server(("127.0.0.1", 0)) as port:
        yield {"listen": True, "advertise": f"http://127.0.0.1:{port.getsockname()[1]}"}
        assert select.select([port], [], [], 0)[0], "no push was made, so none was dropped"


def user_token(install, name, *roles):
    install.run("user", "create", name, *(f"--role={role}" for role in roles))
    return install.run("token", "create", "--user", name)


def policy(install, token, *arguments):
    env = install.env | {"SANDWATCH_URL": install.url, "SANDWATCH_TOKEN": token}
    command = [install.program, "policy", *map(str, arguments)]
    return subprocess.run(command, env=env, capture_output=True, text=True)


def post(install, token, path, **body):
    url = f"{install.url}/api/v1/{path}"
    reply = requests.post(url, json=body, headers=bearer(token), timeout=60)
    assert reply.ok, reply.text
    return reply.json()


def states(runners):
    return {runner["name"]: runner["state"] for runner in runners}


def test_deploys_converge_with_pushes_dropped_and_runners_down(install, new_host, unreachable):
    author = user_token(install, "author", "admin", "approver")
    approver = user_token(install, "approver", "approver")
    tokens = {name: install.token("runner", name) for name in ("steady", "no-vm", "brief", "long")}
    hosts = {}

    def start(name):
        hosts[name] = new_host()
        hosts[name].start(name, tokens[name], hypervisor=name != "no-vm", **unreachable)

    def request(*tools, **more):
        version = post(install, author, "bundles", source=source(*tools, **more), changelog="Due")
        target = {"fleet": "default", "version": version["label"], "mode": "enforce"}
        return post(install, author, "deploys", reason="Planned", **target)

    def settle(deploy, **unconfirmed):
        expected = dict.fromkeys(tokens, "confirmed") | unconfirmed
        path = f"deploys/{deploy['id']}"
        wait_for(lambda: states(install.api("GET", path)["rollout"]["runners"]) == expected)

    def shell_refusals(*names):
        return {hosts[name].refusal(name, "shell") for name in names}

    for name in tokens:
        start(name)

    # A widens, so its author cannot approve it, whatever their roles.
    a = request("search", "shell")
    approval = ("approve", a["id"], "--reason", "Read it")
    refused = policy(install, author, *approval)
    assert refused.returncode == 1
    assert "someone else must approve it" in refused.stderr
    assert install.api("GET", f"deploys/{a['id']}")["status"] == "waiting"
    assert policy(install, approver, *approval).returncode == 0
    settle(a)
    assert shell_refusals(*tokens) == {""}

    # B comes while two runners are down. One returns, and obeys it from its first call.
    hosts["brief"].kill()
    hosts["long"].kill()
    b = request("search")
    settle(b, brief="pending", long="pending")
    start("brief")
    assert shell_refusals("steady", "no-vm", "brief") == {"tool_not_allowed"}
    settle(b, long="pending")

    # Back to A. What the other confirmed before B does not count.
    [a_again] = post(install, author, f"deploys/{b['id']}/undo")["deploys"]
    assert a_again["version"] == a["version"]
    settle(a_again, long="pending")
    start("long")
    settle(a_again)
    assert shell_refusals(*tokens) == {""}

    # A version that one host cannot load.
    settle(request("search", isolation="vm"), **{"no-vm": "failed"})
    assert shell_refusals("steady", "brief", "long") == {"tool_not_allowed"}
    assert shell_refusals("no-vm") == {""}
    [alert] = wait_for(lambda: [a for a in install.all("alerts") if a["signal"] == "runner_health"])
    assert alert["title"].startswith("Runner no-vm cannot load")
    assert "no hypervisor" in alert["title"]


def test_two_responders_toggles_converge_while_300_runners_come_and_go(
    install, new_host, unreachable
):
    responders = {tool: user_token(install, f"on-{tool}", "responder") for tool in ("shell", "sql")}
    steady, options = new_host(), {"pushed": {"listen": True}, "unreachable": unreachable}
    for name in options:
        steady.start(name, install.token("runner", name), **options[name])
    clicked, calls, killed_before, killed_after = Event(), [], [], []

    def run_jobs(lane):
        """Fifty jobs to a process. The last five are still running when it is killed."""
        for batch in range(2):
            host, names = new_host(), [f"job-{lane}-{batch}-{number}" for number in range(50)]
            for name in names:
                # Holds back the last jobs only, so that others enrol during the clicks.
                assert not (batch and name == names[-10]) or clicked.wait(120)
                late, doomed = clicked.is_set(), name in names[-5:]
                control = unreachable if doomed else {}
                host.start(name, install.token("runner", name), ephemeral=True, **control)
                calls.append((late, {host.refusal(name, tool) for tool in responders}))
                if not doomed:
                    host.close(name)
            host.kill()
            (killed_after if batch else killed_before).extend(names[-5:])

    def click(tool):
        terms = {"kind": "disable_tool", "target": tool, "reason": "Abuse"}
        return post(install, responders[tool], "toggles", **terms)

    with ThreadPoolExecutor(3) as threads:
        lanes = threads.map(run_jobs, range(3))
        try:
            wait_for(lambda: len(killed_before) == 15 and len(calls) > 160, 180)
            toggles = at_once(*(partial(click, tool) for tool in responders))
        finally:
            clicked.set()
            list(lanes)

    assert calls[0] == (False, {""})
    assert {reason for late, reasons in calls if late for reason in reasons} == {"tool_disabled"}
    paths = [f"toggles/{toggle['id']}" for toggle in toggles]
    for path in paths:
        found = install.api("GET", path)
        standing = states(found["runners"] + found["departed"])
        assert {standing[name] for name in killed_before} == {"pending"}
        assert {standing[name] for name in killed_after} == {"confirmed"}

    ageing = [sys.executable, "-c", AGE_LEASES, *killed_before, *killed_after]
    subprocess.run(ageing, env=install.env, cwd=install.folder, check=True)
    for path in paths:
        found = install.api("GET", path)
        assert states(found["runners"]) == dict.fromkeys(options, "confirmed")
        assert (found["in_force"], len(found["departed"])) == (True, 300)
    assert {steady.refusal(name, tool) for name in options for tool in responders} == {
        "tool_disabled"
    }
    assert not any(runner["error"] for runner in install.all("runners"))
    assert "Traceback" not in install.log.read_text()
