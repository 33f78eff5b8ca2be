"""Stores what this version writes: `python -m tests.promise.make_fixture`.

Run it once for a release, after putting a `bundle.yaml` and a `client_script.py` in the version's
folder. The folders of earlier releases never change. All keys and tokens in it are plain test text.
"""

import json
import os
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from unittest import mock

import time_machine

from console.backups.keyring import write_keys
from console.commands.install import opened_install
from tests.support.install import Install
from tests.support.promise import ROOT, plain_key, plain_token
from trust.keyfiles import NAMES

FOLDER = ROOT / ".".join(version("sandwatch").split(".")[:2])


def main(scratch):
    install, now = Install(scratch), datetime.now(UTC)
    write_keys(install.data / "keys", {name: plain_key(name) for name in NAMES})
    with mock.patch.dict(os.environ, install.env, clear=True), opened_install():
        with mock.patch("trust.tokens.actions.new_secret", plain_token):
            runner_token = _add_people_and_policy()
        _fill_spool(runner_token, scratch / "client")
        facts = _add_events(now)
    span = {"from": f"{now - timedelta(days=200):%Y-%m-%d}T00:00:00Z"}
    span["to"] = f"{now + timedelta(days=1):%Y-%m-%d}T00:00:00Z"

    # The pack first, as it folds; a batch that awaits folding is added after it.
    install.run(
        "export", "--from", span["from"], "--to", span["to"], "--events", "--out", "pack.zip"
    )
    with opened_install():
        facts |= _add_unfolded_event(now)
    install.run("backup", "backup.zip")
    for name in ("pack.zip", "backup.zip"):
        shutil.copyfile(scratch / name, FOLDER / name)
    _pack_up(install.data, ["*.sqlite3", "keys/*"], FOLDER / "data.zip")
    _pack_up(scratch / "client", ["**/*"], FOLDER / "client.zip")
    (FOLDER / "facts.json").write_text(json.dumps(facts | span, indent=1, sort_keys=True) + "\n")


def _add_people_and_policy():
    from fleet.bundles.actions import save_version
    from tests.support.control import disable
    from tests.support.policy import AUTHOR, deployed
    from trust.actors import SYSTEM
    from trust.people.actions import create_user
    from trust.tokens.actions import NEVER, create_token

    create_user(SYSTEM, "owner", ["admin"])
    create_user(SYSTEM, "auditor", ["auditor"], tenants=["globex"])
    create_token(SYSTEM, "user", "owner", days=NEVER)
    source = (FOLDER / "bundle.yaml").read_text()
    deployed(save_version(AUTHOR, source=source, changelog="The first")[0])
    disable("fetch")
    return create_token(SYSTEM, "runner", "r-1", days=NEVER)[1]


def _fill_spool(token, folder):
    """A client gets its state, loses the console, and records three events."""
    from console.asgi import application
    from sandwatch.client import Client
    from tests.support.server import serving

    with serving(application) as url:
        client = Client(url, token, folder=folder, start_timeout=30)
    for number in range(3):
        client.check("search", id=f"spooled-{number}", tenant="acme", role="analyst")
    client.close(timeout=0.1)


def _add_events(now):
    """Some have expired but for their rollups, some have lost their text, and some are whole."""
    from evidence.retention.actions import place_hold
    from evidence.retention.expiring import expire
    from ingest.seals.sealing import seal_pending
    from runbooks.alerts.models import Alert
    from runbooks.folding import fold_events
    from tests.support.leaks import OUTBOUND, token
    from trust import keys
    from trust.actors import SYSTEM

    for days in (120, 40, 0):
        with time_machine.travel(now - timedelta(days=days)):
            time = now - timedelta(days=days, minutes=1)
            _send(
                *(
                    {
                        "id": f"{days}-{n}",
                        "time": time.isoformat(),
                        "tool": tool,
                        "bytes_out": 2**33,
                    }
                    | {"decision": "deny" if n else "allow", "attributes": {"ünï": [1.5, None]}}
                    for n, tool in enumerate(["search", "shell", "shell"])
                ),
                {"time": "no time at all"},
            )
            fold_events()
            seal_pending()
    _send({"id": "leak", "time": now.isoformat(), "excerpt": f"GH_TOKEN={token()}"} | OUTBOUND)
    fold_events()
    assert expire()["events"] == 3
    # So that no later run finds anything old enough to expire.
    place_hold(SYSTEM, reason="Kept for later versions")
    return {"root_hash": keys.root_hash(), "alerts": [a.title for a in Alert.objects.all()]}


def _add_unfolded_event(now):
    from django.db import connection

    from ingest.storage import event_store
    from ingest.store.interface import Filter, total
    from trust.scope import EVERYTHING

    _send({"id": "unfolded", "time": now.isoformat()})
    store = event_store()
    events = {each.event.id: each.event.excerpt for each in store.scan(EVERYTHING, Filter())}
    counted = total(store.aggregate(EVERYTHING, Filter())).events
    store.close()
    connection.close()
    return {"events": events, "counted": counted}


def _send(*events):
    from ingest.importing import import_events
    from trust.actors import SYSTEM

    usual = {"type": "tool_call", "tenant": "globex", "runner": "r-1", "excerpt": "ls -l"}
    import_events(SYSTEM, "native", json.dumps([usual | event for event in events]).encode())


def _pack_up(folder, patterns, path):
    for database in folder.glob("*.sqlite3"):
        with closing(sqlite3.connect(database)) as connection:
            assert connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(file for pattern in patterns for file in folder.glob(pattern)):
            archive.write(file, file.relative_to(folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
    print(f"Wrote {FOLDER}")
