"""`sandwatch up` and `manage.py`, as an operator meets them."""

import os
import signal
import socket
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.support.install import bearer, is_running, sign_in_link
from tests.support.waiting import wait_for

MANAGE = Path(__file__).parents[2] / "manage.py"


def one_line_failure(result):
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    return result.stderr


def test_only_the_first_run_prints_a_link_and_both_signals_stop_every_process(install):
    printed = []
    for number in (signal.SIGINT, signal.SIGTERM):
        printed.append(install.up())
        children = install.processes()
        install.process.send_signal(number)
        assert install.process.wait(30) == 0
        wait_for(lambda children=children: not any(map(is_running, children)))
    assert sign_in_link(printed[0])
    assert "sign-in" not in printed[1]
    assert "Traceback" not in install.log.read_text()
    assert stat.S_IMODE(install.data.stat().st_mode) == 0o700


def test_dead_children_are_restarted_and_metrics_add_up_across_them(install):
    install.up()
    headers = bearer(install.token("runner", "r-1"))

    def send(id):
        event = {"id": id, "time": "2026-03-02T10:15:04Z", "type": "other"}
        assert requests.post(f"{install.url}/api/v1/events", json=event, headers=headers).ok

    send("before")
    children = [pid for pid, args in install.processes().items() if "console.server.child" in args]
    assert len(children) == 3
    for pid in children:
        os.kill(pid, signal.SIGKILL)
    wait_for(lambda: install.log.read_text().count("(signal 9); restarting it") == 3)
    wait_for(lambda: requests.get(f"{install.url}/readyz").ok, 60)
    send("after")
    install.wait_for_detectors()
    assert install.metric("sandwatch_ingest_records_total") == 2


def test_children_do_not_outlive_a_killed_supervisor(install):
    install.up()
    children = install.processes()
    assert "already running" in one_line_failure(install.attempt("up", "--port", 0))
    install.process.kill()
    install.process.wait()
    wait_for(lambda: not any(map(is_running, children)))
    assert "real install" in one_line_failure(install.attempt("up", "--demo", "--port", 0))


def test_a_port_in_use_is_named_in_one_line(install):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = install.attempt("up", "--port", port)
    assert f"Port {port} on 127.0.0.1 is already in use" in one_line_failure(result)


def test_an_unwritable_data_folder_is_named_in_one_line(install):
    (install.folder / "file").touch()
    install.env["SANDWATCH_DATA_DIR"] = str(install.folder / "file" / "data")
    cause = one_line_failure(install.attempt("up", "--port", 0))
    assert f"Cannot write to the data folder {install.folder}/file/data" in cause


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SANDWATCH_INGEST_PROCESSES", "many"),
        ("SANDWATCH_ALLOWED_NETWORKS", "intranet"),
        ("SANDWATCH_PUBLIC_URL", "sandwatch.example.com"),
        ("SANDWATCH_DATABASE_URL", "mysql://127.0.0.1/sandwatch"),
    ],
)
def test_a_bad_setting_is_named_in_one_line(install, name, value):
    install.env[name] = value
    assert name in one_line_failure(install.attempt("up", "--port", 0))


def test_commands_work_before_the_first_run(install):
    assert "/sign-in/" in install.run("user", "create", "on-call", "--role", "responder")
    assert "exists already" in one_line_failure(
        install.attempt("user", "create", "on-call", "--role", "viewer")
    )
    assert "no user named" in one_line_failure(install.attempt("token", "create", "--user", "x"))
    assert install.run("token", "create", "--runner", "r-1").startswith("swr_")
    install.run("token", "revoke", 1)
    assert "r-1" not in install.run("token", "list")


def test_importing_a_file_twice_adds_nothing(install):
    (install.folder / "events.ndjson").write_text('{"time": 1772446504, "type": "probe"}\n' * 2)
    for _ in range(2):
        install.run("import", "events.ndjson")
    install.up()
    assert len(install.all("events", type="probe")) == 2


def test_manage_py_migrates_adds_an_admin_and_serves(install):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    for arguments in (["migrate"], ["createsuperuser", "--no-input", "--name", "owner"]):
        subprocess.run([sys.executable, MANAGE, *arguments], env=install.env, check=True)
    command = [sys.executable, MANAGE, "runserver", "--noreload", address]
    install.process, install.url = subprocess.Popen(command, env=install.env), f"http://{address}"

    def ready():
        try:
            return requests.get(f"{install.url}/readyz").ok
        except requests.ConnectionError:
            return False

    wait_for(ready, 60)
    assert install.all("events") == []
