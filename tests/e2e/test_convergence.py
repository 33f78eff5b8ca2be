"""Changes reach runners in processes of their own, while things go wrong around them."""

import select
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from threading import Event

import pytest
import requests

from tests.support.backstage import backstage
from tests.support.install import bearer
from tests.support.policy import source
from tests.support.runner import Host
from tests.support.threads import at_once
from tests.support.waiting import wait_for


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


def policy(install, token, *arguments):
    env = install.env | {"SANDWATCH_URL": install.url, "SANDWATCH_TOKEN": token}
    command = [install.program, "policy", *map(str, arguments)]
    return subprocess.run(command, env=env, capture_output=True, text=True)


def api(install, token, path, **body):
    """A POST if there is a body."""
    method, url = "POST" if body else "GET", f"{install.url}/api/v1/{path}"
    reply = requests.request(method, url, json=body or None, headers=bearer(token), timeout=60)
    assert reply.ok, reply.text
    return reply.json()


def states(runners):
    return {runner["name"]: runner["state"] for runner in runners}


def test_deploys_converge_with_pushes_dropped_and_runners_down(install, new_host, unreachable):
    names = ("steady", "no-vm", "brief", "long")
    users = {"author": ["admin", "approver"], "approver": ["approver"]}
    tokens = backstage(install, "mint_tokens", users=users, runners=names)
    ask = partial(api, install, tokens["author"])
    hosts = {}

    def start(name):
        hosts[name] = new_host()
        hosts[name].start(name, tokens[name], hypervisor=name != "no-vm", **unreachable)

    def request(*tools, **more):
        version = ask("bundles", source=source(*tools, **more), changelog="Due")
        target = {"fleet": "default", "version": version["label"], "mode": "enforce"}
        return ask("deploys", reason="Planned", **target)

    def settle(deploy, **unconfirmed):
        expected = dict.fromkeys(names, "confirmed") | unconfirmed
        path = f"deploys/{deploy['id']}"
        wait_for(lambda: states(ask(path)["rollout"]["runners"]) == expected)

    def shell_refusals(*asked):
        return {hosts[name].refusal(name, "shell") for name in asked}

    for name in names:
        start(name)

    # A widens, so its author cannot approve it, whatever their roles.
    a = request("search", "shell")
    approval = ("approve", a["id"], "--reason", "Read it")
    refused = policy(install, tokens["author"], *approval)
    assert refused.returncode == 1
    assert "someone else must approve it" in refused.stderr
    assert ask(f"deploys/{a['id']}")["status"] == "waiting"
    assert policy(install, tokens["approver"], *approval).returncode == 0
    settle(a)
    assert shell_refusals(*names) == {""}

    # B comes while two runners are down. One returns, and obeys it from its first call.
    hosts["brief"].kill()
    hosts["long"].kill()
    b = request("search")
    settle(b, brief="pending", long="pending")
    start("brief")
    assert shell_refusals("steady", "no-vm", "brief") == {"tool_not_allowed"}
    settle(b, long="pending")

    # Back to A. What the other confirmed before B does not count.
    [a_again] = ask(f"deploys/{b['id']}/undo", reason="Too narrow")["deploys"]
    assert a_again["version"] == a["version"]
    settle(a_again, long="pending")
    start("long")
    settle(a_again)
    assert shell_refusals(*names) == {""}

    # A version that one host cannot load.
    settle(request("search", isolation="vm"), **{"no-vm": "failed"})
    assert shell_refusals("steady", "brief", "long") == {"tool_not_allowed"}
    assert shell_refusals("no-vm") == {""}
    [alert] = wait_for(
        lambda: [each for each in ask("alerts")["results"] if each["signal"] == "runner_health"]
    )
    assert alert["title"].startswith("Runner no-vm cannot load")
    assert "no hypervisor" in alert["title"]


@pytest.mark.every_database
def test_two_responders_toggles_converge_while_300_runners_come_and_go(
    install, new_host, unreachable
):
    steady, options = new_host(), {"pushed": {"listen": True}, "unreachable": unreachable}
    jobs, tools = [f"job-{number}" for number in range(300)], ("shell", "sql")
    users = {f"on-{tool}": ["responder"] for tool in tools}
    tokens = backstage(install, "mint_tokens", users=users, runners=[*options, *jobs])
    ask = partial(api, install, tokens["on-shell"])
    for name in options:
        steady.start(name, tokens[name], **options[name])
    clicked, calls, killed_before, killed_after = Event(), [], [], []

    def run_jobs(lane):
        """Fifty jobs to a process. The last five are still running when it is killed."""
        for batch in range(2):
            host, names = new_host(), jobs[lane * 2 + batch :: 6]
            for name in names:
                # Holds back the last jobs only, so that others enrol during the clicks.
                assert not (batch and name == names[-10]) or clicked.wait(120)
                late, doomed = clicked.is_set(), name in names[-5:]
                control = unreachable if doomed else {}
                host.start(name, tokens[name], ephemeral=True, **control)
                calls.append((late, {host.refusal(name, tool) for tool in tools}))
                if not doomed:
                    host.close(name)
            host.kill()
            (killed_after if batch else killed_before).extend(names[-5:])

    def click(tool):
        terms = {"kind": "disable_tool", "target": tool, "reason": "Abuse"}
        return api(install, tokens[f"on-{tool}"], "toggles", **terms)

    with ThreadPoolExecutor(3) as threads:
        lanes = threads.map(run_jobs, range(3))
        try:
            wait_for(lambda: len(killed_before) == 15 and len(calls) > 160, 180)
            toggles = at_once(*(partial(click, tool) for tool in tools))
        finally:
            clicked.set()
            list(lanes)

    assert calls[0] == (False, {""})
    assert {reason for late, reasons in calls if late for reason in reasons} == {"tool_disabled"}
    paths = [f"toggles/{toggle['id']}" for toggle in toggles]
    for path in paths:
        found = ask(path)
        standing = states(found["runners"] + found["departed"])
        assert {standing[name] for name in killed_before} == {"pending"}
        assert {standing[name] for name in killed_after} == {"confirmed"}

    backstage(install, "age_leases", runners=killed_before + killed_after)
    for path in paths:
        found = ask(path)
        assert states(found["runners"]) == dict.fromkeys(options, "confirmed")
        assert (found["in_force"], len(found["departed"])) == (True, 300)
    assert {steady.refusal(name, tool) for name in options for tool in tools} == {"tool_disabled"}
    assert not any(runner["error"] for runner in ask("runners?limit=1000")["results"])
    assert "Traceback" not in install.log.read_text()
