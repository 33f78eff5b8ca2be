import json
import os
import pty
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.install import SANDWATCH, is_running
from tests.support.policy import source
from tests.support.sandboxes import descendants, runner_process
from tests.support.waiting import wait_for

EXEC = ["exec", "--bundle", "bundle.json", "--role", "analyst"]
BARE = {"PATH": os.environ["PATH"]}


@pytest.fixture
def run(bwrap, tmp_path):
    (tmp_path / "bundle.json").write_text(
        source("python", "convert_table", resources={"output_kib": 1})
    )

    def command(*words, env=BARE, stdin=subprocess.DEVNULL):
        options = {"cwd": tmp_path, "capture_output": True, "text": True}
        return subprocess.run([SANDWATCH, *words], env=env, stdin=stdin, **options)

    return command


@pytest.mark.parametrize(
    ("words", "status", "stdout", "stderr"),
    [
        ([*EXEC, "python", "code=print(1 == 1); exit(5)"], 5, "True\n", ""),
        ([*EXEC, "python", "code=print('a ' * 999)"], 124, "a " * 512, "stopped (output_limit)"),
        ([*EXEC, "shell", "command=id"], 126, "", "refused (tool_not_allowed)"),
        (["exec", "python", "code=1"], 1, "", "or give --bundle"),
    ],
    ids=["completed", "stopped", "refused", "no policy"],
)
def test_exec_ends_as_its_call_did(run, words, status, stdout, stderr):
    done = run(*words)
    assert (done.returncode, done.stdout) == (status, stdout)
    assert stderr in done.stderr


def test_exec_takes_and_saves_files_and_keeps_events(run, tmp_path):
    (tmp_path / "t.csv").write_text("a\n1\n", "utf-16")
    run(*EXEC, "convert_table", "input=t.csv", "to=json", "--out", "made", "--events", "log")
    assert json.loads((tmp_path / "made/table.json").read_text()) == [{"a": "1"}]
    events = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert [event["type"] for event in events] == ["tool_call", "tool_result"]


@pytest.mark.parametrize(
    ("access", "options", "complaint"),
    [("write", [], "could change bundle.json"), ("read", ["--events", "log"], "would see log")],
)
def test_a_local_bundle_may_not_open_itself_or_the_events_to_calls(
    run, tmp_path, access, options, complaint
):
    (tmp_path / "bundle.json").write_text(source("python", filesystem={access: [str(tmp_path)]}))
    assert complaint in run(*EXEC, *options, "python", "code=1").stderr


def test_exec_asks_a_person_before_an_irreversible_call(run, tmp_path):
    tagged = {"python": {"roles": ["analyst"], "tags": ["irreversible"]}}
    (tmp_path / "bundle.json").write_text(source(tools=tagged))
    assert run(*EXEC, "python", "code=print(1)").returncode == 126
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal) as stdin:
        keys.write(b"y\n")
        asked = run(*EXEC, "python", "code=print(1)", stdin=stdin)
    assert asked.stdout.strip() == "1"
    assert '{"code": "print(1)"}' in asked.stderr


def test_probe_prints_each_result_and_is_never_content_with_no_sandbox(run):
    for env, status, result in ((BARE, 0, "pass"), ({"PATH": "/no/such"}, 3, "inconclusive")):
        done = run("probe", "--json", env=env)
        assert [each["result"] for each in json.loads(done.stdout)] == [result] * 6
        assert done.returncode == status


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_no_sandbox_outlives_the_runner(bwrap, tmp_path, shared, ending):
    (tmp_path / "bundle.json").write_text(source("python", filesystem={"write": [str(shared)]}))
    code = f"import time; open('{shared}/up', 'w'); time.sleep(25)"
    with (
        ThreadPoolExecutor() as pool,
        runner_process(tmp_path / "state", BARE, "--bundle", tmp_path / "bundle.json") as runner,
    ):
        calling = pool.submit(runner.call, "python", code=code)
        wait_for((shared / "up").exists)
        sandboxed = descendants(runner.process.pid)
        getattr(runner.process, ending)()
        assert len(sandboxed) == 3
        wait_for(lambda: not any(map(is_running, sandboxed)), 10)
        if ending == "terminate":
            assert calling.result()["reason"] == "runner_stopping"
            assert runner.process.wait() == 0
