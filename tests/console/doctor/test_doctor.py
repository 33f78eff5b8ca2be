import json
import shutil
import socket
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from console.doctor import machine, services
from console.doctor.findings import guarded
from console.nodes.models import Node
from console.nodes.reporting import report
from tests.support.install import Install


def examined(install):
    done = install.attempt("doctor", "--json")
    assert "hidden" not in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    failed = [each for each in json.loads(done.stdout) if each["result"] == "failed"]
    assert done.returncode == bool(failed)
    assert all(each["remedy"] for each in failed)
    return [(each["check"], each["text"]) for each in failed]


@pytest.mark.slow
def test_it_names_every_fault_at_once_and_makes_nothing(tmp_path):
    install = Install(tmp_path)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"hidden@127.0.0.1:{deaf.getsockname()[1]}"
        install.env |= {
            "SANDWATCH_DATABASE_URL": f"postgresql://a:{address}/a",
            "SANDWATCH_BROKER_URL": f"redis://:{address}",
            "SANDWATCH_KEYS_DIR": str(tmp_path / "absent"),
            "SANDWATCH_LOG_LEVEL": "hidden",
            "SANDWATCH_INGEST_PROCESSES": "hidden",
        }
        failed = examined(install)
    assert [check for check, _ in failed] == ["keys", "settings", "settings", "database", "broker"]
    assert all("refused" in text for _, text in failed[-2:])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_an_embedded_install_passes_until_it_is_damaged(tmp_path):
    install = Install(tmp_path)
    install.run("migrate")
    assert examined(install) == []
    (install.data / "events.sqlite3").write_bytes(b"damaged" * 1000)
    assert [check for check, _ in examined(install)] == ["event store"]
    shutil.rmtree(install.data / "keys")
    assert [check for check, _ in examined(install)] == ["keys"]
    assert not (install.data / "keys").exists()


@pytest.mark.parametrize(("gib", "result"), [(0.1, "failed"), (1, "warning"), (9, "ok")])
def test_room_on_the_disk(tmp_path, monkeypatch, gib, result):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=gib * 1024**3))
    assert [each.result for each in machine.check_disk(tmp_path / "new")] == [result]


def test_a_clock_that_went_back_or_that_differs_on_a_node(person, time_machine):
    person("admin")
    report("worker")
    assert [each.result for each in machine.check_clock()] == ["ok"]
    Node.objects.update(clock_offset=40)
    time_machine.move_to(timezone.now() - timedelta(hours=1))
    texts = " ".join(each.text for each in machine.check_clock())
    assert "40 s ahead of the database" in texts
    assert "in the future" in texts


def test_a_role_whose_nodes_are_silent_is_named(db):
    for role in Node.Role.values:
        report(role)
    Node.objects.filter(role="beat").update(heard_at=timezone.now() - timedelta(minutes=5))
    assert [each.remedy for each in services.check_processes()] == [
        "",
        "",
        "Start `sandwatch beat`.",
    ]


def test_a_newer_version_s_database_gets_its_own_remedy(db):
    MigrationRecorder(connection).record_applied("trust", "9999_later")
    (finding,) = guarded("database", services.check_database, "Check that it runs.")
    assert (finding.result, finding.remedy[:17]) == ("failed", "Upgrade Sandwatch")


def test_each_kind_of_event_store_passes(store):
    assert [each.result for each in services.check_event_store()] == ["ok"]
