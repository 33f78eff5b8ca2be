import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from fleet.deploys.progress import deploy_rollout
from fleet.toggles.actions import lift_toggle
from tests.support.control import disable, runner_token, states, wait_until_confirmed
from tests.support.policy import deployed, saved
from tests.support.programs import find_program
from tests.support.waiting import wait_for
from trust.actors import SYSTEM

FOLDER = Path(__file__).parents[2] / "examples/node-runner"


@pytest.fixture
def node():
    return find_program("node", "nodejs")


@contextmanager
def running(node, console, token, state_file):
    env = {"SANDWATCH_URL": console.url, "SANDWATCH_TOKEN": token}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([node, FOLDER / "runner.mjs", state_file], env=env, **pipes) as runner:

        def check(**call):
            print(json.dumps(call), file=runner.stdin, flush=True)
            return json.loads(runner.stdout.readline())

        yield check
    assert runner.returncode == 0


def test_it_passes_the_published_vectors(node):
    result = subprocess.run([node, "vectors.test.mjs"], cwd=FOLDER, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_it_enforces_a_bundles_tools_and_says_that_it_keeps_no_budget(node, console, tmp_path):
    deploy = deployed(saved("search", calls_per_session=5))
    with running(node, console, runner_token("node-1"), tmp_path / "state.json") as check:
        assert check(tool="shell", role="analyst")["reason"] == "tool_not_allowed"
        wait_for(lambda: deploy_rollout(SYSTEM, deploy).failed)
        [runner] = deploy_rollout(SYSTEM, deploy).runners
        assert runner.unsupported
        assert runner.error == "This runner does not enforce calls_per_session."


def test_it_enrols_confirms_a_toggle_and_refuses_the_call(node, console, tmp_path):
    runner = (node, console, runner_token("node-1"), tmp_path / "state.json")
    with running(*runner) as check:
        assert check(tool="shell")["allowed"]
        toggle = disable("shell")
        wait_until_confirmed(toggle)
        assert states(toggle) == {"node-1": "confirmed"}
        assert check(tool="shell")["reason"] == "tool_disabled"
    console.stop()
    with running(*runner) as check:
        assert check(tool="shell")["reason"] == "tool_disabled"
    lift_toggle(SYSTEM, toggle.pk)
    console.start()
    with running(*runner) as check:
        assert check(tool="shell")["allowed"]
