import multiprocessing
import os
import resource
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from fleet.runners.models import Lease
from sandwatch.client.shipper import EVENTS_PATH
from tests.support.control import disable, runner_token, wait_until_confirmed
from tests.support.waiting import wait_for
from trust.http.inbound import Response
from trust.redaction import server_redactor

SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def reported_drops(received):
    return sum(event.attributes["count"] for event in received(reason="events_dropped"))


def run_host(console, folder, token, script):
    """The script has `client`, and ends as a crash does: with no goodbye."""
    start = (
        "import os; from sandwatch.client import Client; client = Client(max_spool_bytes=20_000)"
    )
    env = {"SANDWATCH_URL": console.url, "SANDWATCH_TOKEN": token, "SANDWATCH_CLIENT_DIR": folder}
    command = [sys.executable, "-c", f"{start}\n{script}\nos._exit(0)"]
    subprocess.run(command, env={**os.environ, **env}, check=True)


def test_each_check_is_recorded_with_its_decision(console, received):
    disable("shell")
    client = console.client()
    client.check("fetch", tenant="acme", role="analyst", trace="t-1")
    assert not client.check("sql", host_denial="tool_not_allowed").allowed
    client.check("shell", host_denial="tool_not_allowed")
    then = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
    client.emit("egress", id="e-1", time=then, destination="example.org:443")
    assert client.flush(30)

    events = received(runner="r-1")
    assert [(e.seq, e.type, e.tool, e.decision, e.reason) for e in events] == [
        (1, "tool_call", "fetch", "allow", ""),
        (2, "tool_call", "sql", "deny", "tool_not_allowed"),
        (3, "tool_call", "shell", "deny", "tool_disabled"),
        (4, "egress", "", None, ""),
    ]
    assert (events[0].tenant, events[0].attributes) == ("acme", {"trace": "t-1"})
    assert (events[3].id, events[3].time) == ("e-1", then)
    assert {event.revision for event in events} == {client.revision}


def test_secrets_are_gone_before_the_disk(console, received, tmp_path):
    client = console.client(folder=tmp_path / "own")
    console.faults[EVENTS_PATH] = lambda request: Response(503)
    arguments = {"headers": [f"token {SECRET}"]}
    client.check("fetch", excerpt=f"curl -u {SECRET}", attributes=arguments)
    on_disk = b"".join(p.read_bytes() for p in (tmp_path / "own").rglob("*") if p.is_file())
    assert (b"curl -u" in on_disk, SECRET.encode() in on_disk) == (True, False)
    assert arguments == {"headers": [f"token {SECRET}"]}
    console.faults.clear()
    assert client.flush(30)
    found = {(each.by, each.fingerprint) for each in received()[0].redactions}
    assert found == {("runner", server_redactor().fingerprint(SECRET))}


@pytest.mark.parametrize("status", [200, 302, 400, 401, 429, 500])
def test_events_are_kept_until_the_console_itself_acknowledges_them(console, received, status):
    console.faults[EVENTS_PATH] = lambda request: Response(status, b"<html>")
    client = console.client()
    client.check("shell")
    wait_for(lambda: not client.flush(0.05) and console.requests[EVENTS_PATH] >= 2)
    console.faults.clear()
    assert client.flush(30)
    assert len(received()) == 1


def test_not_even_a_flush_overrides_retry_after(console):
    console.faults[EVENTS_PATH] = lambda request: Response(429, headers={"Retry-After": "200"})
    client = console.client()
    client.check("shell")
    wait_for(lambda: console.requests[EVENTS_PATH])
    assert not client.flush(0.6)
    assert console.requests[EVENTS_PATH] == 1
    client.close(0.2)


def test_a_batch_that_is_too_large_is_split(console, received):
    def limit(request):
        return Response(413) if int(request.headers["content-length"]) > 600 else None

    console.faults[EVENTS_PATH] = limit
    client = console.client()
    for number in range(40):
        client.check("shell", excerpt=" ".join(map(str, range(500))) if number == 7 else "")
    assert client.flush(30)
    assert (len(received(type="tool_call")), reported_drops(received)) == (39, 1)


def test_a_rejected_record_is_logged_and_blocks_nothing(console, received, caplog):
    client = console.client(token=runner_token(tenants=["acme"]))
    client.check("shell", tenant="globex")
    client.check("shell", tenant="acme")
    assert client.flush(30)
    assert [event.tenant for event in received()] == ["acme"]
    assert "The console rejected 1 of" in caplog.text


def test_what_a_full_spool_dropped_is_reported_after_a_crash(console, received, tmp_path):
    token = runner_token()
    console.faults[EVENTS_PATH] = lambda request: Response(503)
    run_host(console, tmp_path, token, "for _ in range(300): client.check('shell')")
    with max(tmp_path.rglob("*.ndjson")).open("ab") as segment:
        segment.write(b'{"time":"a line that the crash cut sh')
    console.faults.clear()
    assert console.client(token=token, folder=tmp_path).flush(30)
    kept = len(received(type="tool_call"))
    assert 0 < kept < 300
    assert kept + reported_drops(received) == 301
    assert Lease.objects.count() == 1


def test_what_a_full_disk_lost_is_reported_after_a_crash(console, received, tmp_path):
    token = runner_token()
    console.faults[EVENTS_PATH] = lambda request: Response(503)
    script = (
        f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (1000, 1000))\n"
        "for _ in range(50): client.check('shell')"
    )
    run_host(console, tmp_path, token, script)
    console.faults.clear()
    assert console.client(token=token, folder=tmp_path).flush(30)
    assert 0 < reported_drops(received) == 50 - len(received(type="tool_call"))


def test_an_unusable_folder_stops_neither_events_nor_toggles(console, received, tmp_path):
    (tmp_path / "file").touch()
    client = console.client(folder=tmp_path / "file" / "below")
    wait_until_confirmed(disable())
    assert not client.check("shell").allowed
    assert client.flush(30)
    assert len(received()) == 1


def test_any_value_can_be_recorded(console, received):
    class Unprintable:
        def __str__(self):
            raise RuntimeError

    loop, deep = [], "bottom"
    loop += [loop, loop]
    for _ in range(100):
        deep = {"in": deep}
    client = console.client()
    odd = {1: b"\xff", "nan": float("nan"), "thing": Unprintable(), "loop": loop, "deep": deep}
    client.check("\ud800", tenant=7, bytes_out="many", time="soon", attributes=odd, big=10**5000)
    client.emit("no_such_type")
    assert client.flush(30)
    first, second = received()
    assert (first.tool, first.tenant, first.attributes["thing"]) == ("?", "7", "[Unprintable]")
    assert (first.attributes["bytes_out"], first.attributes["time"]) == ("many", "soon")
    assert (second.type, second.attributes) == ("other", {"type": "no_such_type"})


def test_events_recorded_after_closing_wait_for_the_next_start(console, received):
    token = runner_token()
    first, second = console.client(token=token), console.client(token=token)
    first.close()
    first.check("shell")
    second.check("fetch")
    wait_for(lambda: second.flush(30) and len(received()) == 2)
    assert len({event.boot for event in received()}) == 2


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_forked_children_obey_toggles_and_lose_no_events(console, received):
    def child():
        client.check("fetch")
        wait_for(lambda: client.revision > revision)
        client.check("shell")
        os.kill(os.getpid(), signal.SIGKILL)

    client = console.client(listen=True)
    revision = client.revision
    children = [multiprocessing.get_context("fork").Process(target=child) for _ in range(2)]
    for process in children:
        process.start()
    wait_for(lambda: Lease.objects.count() == 3)
    toggle = disable()
    for process in children:
        process.join()
    wait_until_confirmed(toggle)
    wait_for(lambda: len(received()) == 4 and Lease.objects.count() == 1)
    assert [event.decision for event in received(tool="shell")] == ["deny", "deny"]
    assert len({event.boot for event in received()}) == 2


def test_importing_the_client_loads_no_server_library():
    check = "import sys, sandwatch.client; sys.exit(len({'django', 'aiohttp'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_the_spool_of_a_newer_client_is_left_alone(console, received, tmp_path, caplog):
    slot = tmp_path / "folder" / "spool" / "0"
    slot.mkdir(parents=True)
    (slot / "format").write_text("2\n")
    (slot / "000000000001.ndjson").write_text("what only a later client can read\n")
    client = console.client(folder=tmp_path / "folder")
    client.check("shell")
    assert client.flush(30)
    assert [event.tool for event in received()] == ["shell"]
    assert (slot / "000000000001.ndjson").exists()
    assert caplog.text.count("written by a newer Sandwatch client (format 2") == 1
