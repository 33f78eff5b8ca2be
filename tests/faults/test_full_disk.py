"""An embedded install on a real filesystem that fills up."""

import subprocess
import sys

import pytest
import requests

from console.server.reserve import RESERVE_BYTES
from tests.faults.responding import Browser, check_brake, connected_client, responder_link
from tests.support.accounting import check_audit
from tests.support.install import SANDWATCH, Install
from tests.support.promise import Stored
from tests.support.small_disk import MEBIBYTE, small_disk
from tests.support.traffic import Traffic
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow

SIZE = 80 * MEBIBYTE
DISK_FULL = "disk is full"
GIVE_UP_THE_RESERVE = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], timeout=30, isolation_level=None)
database.execute("VACUUM")
while database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
    pass
"""


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "data", SIZE) as disk:
        yield disk


@pytest.fixture
def cramped(disk, tmp_path):
    install = Install(tmp_path, program=disk.wrap(SANDWATCH, tmp_path / "sandwatch"))
    try:
        install.up()
        yield install
    finally:
        install.stop()


def test_a_full_disk_refuses_events_keeps_the_brake_and_says_what_works(cramped, disk):
    link = responder_link(cramped)
    wait_for(lambda: (disk.path / "control.sqlite3").stat().st_size > RESERVE_BYTES, 60)
    excerpt = "The quarterly report is ready. " * 60
    with (
        connected_client(cramped, "r-1") as runner,
        Traffic(cramped, "disk", excerpt=excerpt) as traffic,
    ):
        # Events fill what is left to them.
        traffic.strike(lambda: disk.fill(leaving=SIZE // 10 + MEBIBYTE // 2))
        refusals = traffic.wait_for_refusals()
        assert all(each.status == 503 and DISK_FULL in each.body for each in refusals)
        assert requests.get(f"{cramped.url}/readyz").status_code == 503
        assert disk.free > 4 * MEBIBYTE

        # Something else takes the rest.
        disk.fill()
        responder = Browser(cramped, link)
        assert "Toggles still work" in responder.read("/toggles")
        disk.fill()
        tool = check_brake(cramped, responder, runner)

        # The reserve is gone too, as it would be after days of this.
        disk.empty()
        disk.fill(leaving=SIZE // 20)
        python = disk.wrap(sys.executable, cramped.folder / "python")
        control = cramped.data / "control.sqlite3"
        subprocess.run([python, "-c", GIVE_UP_THE_RESERVE, control], check=True)
        disk.fill()
        assert "Toggles cannot be set or lifted" in responder.read("/toggles")
        refused = responder.disable("unsaved")
        assert (refused.status_code, "Retry-After" in refused.headers) == (503, True)
        assert "Toggles in force stay in force" in refused.text
        assert runner.check(tool).reason == "tool_disabled"

        disk.empty()
        traffic.wait_for_acknowledgements()
        assert DISK_FULL not in responder.read("/toggles")
        check_brake(cramped, responder, runner)
        assert runner.flush(60)
    assert traffic.statuses == {200, 503}
    assert "unsaved" not in [toggle["target"] for toggle in cramped.all("toggles")]
    traffic.check()
    check_audit(cramped)
    assert "restarting it" not in cramped.log.read_text()
    # Writing to a hole in one of these, on a full disk, would kill its process.
    for file in (disk.path / "run/metrics").iterdir():
        assert file.stat().st_blocks * 512 >= file.stat().st_size, file.name


def test_a_start_on_a_full_disk_names_it_and_needs_little_room_for_the_brake(
    disk, tmp_path, request
):
    install = Install(tmp_path, program=disk.wrap(SANDWATCH, tmp_path / "sandwatch"))
    request.addfinalizer(install.stop)
    Stored("0.1").unpack("data", disk.path)
    disk.fill()
    refused = install.attempt("up", "--port", 0)
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1), refused.stderr
    assert "is full; free some space" in refused.stderr

    disk.empty()
    disk.fill(leaving=3 * MEBIBYTE)
    install.up()
    install.api("POST", "toggles", json={"kind": "disable_tool", "target": "a", "reason": "Drill"})
    assert requests.get(f"{install.url}/readyz").status_code == 503
