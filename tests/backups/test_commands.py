"""Upgrades, refusals and the move, through the command, on the data that version 0.1 stored."""

import sqlite3
from contextlib import closing

import pytest
import requests

from console.backups.archive import opened_backup
from console.backups.locks import FileLocks
from sandwatch.client import Client
from tests.support.install import bearer
from tests.support.promise import Stored

pytestmark = pytest.mark.slow

STORED = Stored("0.1")


@pytest.fixture
def embedded(new_install):
    install = new_install()
    STORED.unpack("data", install.data)
    return install


def run_sql(install, script, name="control"):
    with closing(sqlite3.connect(install.data / f"{name}.sqlite3")) as database:
        database.executescript(script)


def dump(folder):
    found = []
    for path in sorted(folder.glob("*.sqlite3")):
        with closing(sqlite3.connect(path)) as database:
            found += database.iterdump()
    return found


def refusal(install, *arguments):
    result = install.attempt(*arguments)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False), result.stderr
    return result.stderr


def test_a_damaged_backup_is_refused_before_anything_is_touched(new_install, tmp_path):
    whole, install = STORED.backup.read_bytes(), new_install()
    (tmp_path / "b.zip").write_bytes(whole[:9000] + bytes(300) + whole[9300:])
    assert "is damaged" in refusal(install, "restore", tmp_path / "b.zip")
    assert not install.data.exists()


def test_a_backup_never_leaves_out_the_events_in_silence(embedded, tmp_path):
    (embedded.data / "events.sqlite3").write_bytes(b"ruined" * 5000)
    assert "event store: file is not a database" in refusal(embedded, "backup", tmp_path / "b.zip")
    (embedded.data / "events.sqlite3").unlink()
    assert "would hold no events" in refusal(embedded, "backup", tmp_path / "b.zip")
    assert not (tmp_path / "b.zip").exists()
    embedded.run("migrate")
    assert "holds no events" in embedded.attempt("backup", tmp_path / "b.zip").stderr


def test_an_upgrade_is_backed_up_first_and_can_be_gone_back_on(embedded):
    run_sql(
        embedded, "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'"
    )
    embedded.run("migrate")
    [backup] = embedded.data.glob("backups/before-upgrade-*")
    with opened_backup(backup) as contents:
        assert "sessions.0001_initial" not in contents.header.migrations

    run_sql(
        embedded, "INSERT INTO django_migrations VALUES (999, 'trust', '9999_later', '2030-01-01')"
    )
    newer = dump(embedded.data)
    assert "newer Sandwatch (this one lacks the migration trust.9999" in refusal(
        embedded, "migrate"
    )

    assert "7 events match their seals" in embedded.run("restore", backup)
    [kept] = embedded.data.glob("backups/before-restore-*")
    assert dump(kept) == newer


def test_a_restore_mends_a_ruined_folder(embedded):
    (embedded.data / "control.sqlite3").write_bytes(b"ruined" * 5000)
    (embedded.data / "keys/root.key").write_bytes(b"short")
    assert "7 events match their seals" in embedded.run("restore", STORED.backup)


def test_a_move_is_whole_survives_a_failure_and_leaves_its_source(embedded, new_install, postgres):
    target = new_install(postgres.database())
    target.env["SANDWATCH_KEYS_DIR"] = str(target.folder / "keys")
    move = "move", "--from", embedded.data
    with closing(FileLocks(embedded.data)) as server:
        server.take("in-use", shared=True)
        assert "Stop it first" in refusal(target, *move)

    # SQLite takes text that is too long for its column, and PostgreSQL does not.
    run_sql(embedded, f"INSERT INTO ingest_foldedbatch VALUES ('{'x' * 99}', '2026-01-01')")
    assert "cannot hold a row of ingest_foldedbatch" in refusal(target, *move)
    assert "A move was cut short" in refusal(target, "migrate")
    run_sql(embedded, "DELETE FROM ingest_foldedbatch WHERE length(id) = 99")

    run_sql(
        embedded,
        "UPDATE evidence_pack SET status = 'ready', uid = 'u', size = 15, "
        "expires_at = '2999-01-01'",
    )
    (embedded.data / "packs").mkdir()
    (embedded.data / "packs/u.zip").write_bytes(b"a finished pack")
    before = dump(embedded.data)
    assert "7 events match their seals; 1 await one" in target.run(*move)
    assert dump(embedded.data) == before
    assert "not empty: trust_auditentry has rows" in refusal(target, *move)

    target.up()
    STORED.check_served_by(target)
    owner = bearer(STORED.token("user"))
    assert (
        requests.get(f"{target.url}/api/v1/packs/1/download", headers=owner).text
        == "a finished pack"
    )
    options = {"folder": target.folder / "r-1", "start_timeout": 30}
    with Client(target.url, STORED.token("runner"), **options) as client:
        assert client.check("fetch", role="analyst").reason == "tool_disabled"
        assert client.flush(30)
    # The ids of new rows go on from those that were moved.
    assert target.api("POST", "tokens", json={"kind": "shipper", "name": "logs"})["id"] == 3
