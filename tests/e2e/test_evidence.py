"""The commands, from an import to a pack, and then against an edited database."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.install import Install


@pytest.mark.slow
def test_the_commands_export_verify_and_name_what_was_edited(tmp_path):
    install = Install(tmp_path)
    event = {"id": "e-1", "time": "2026-03-02T10:00:00Z", "type": "tool_call", "decision": "deny"}
    (tmp_path / "events.json").write_text(json.dumps(event))
    install.run("import", "events.json")
    (tmp_path / "root.pem").write_text(install.run("audit", "key"))
    (tmp_path / "kept.json").write_text(install.run("audit", "checkpoint"))
    install.run("audit", "rotate-key")
    assert install.run("retention", "hold", "--reason", "Dispute") == "1"
    period = ("--from", "2026-03-01", "--to", "2026-04-01")
    install.run("export", *period, "--events", "--out", "pack.zip")
    report = install.run("verify", "pack.zip", "--key", "root.pem", "--checkpoint", "kept.json")
    assert "Verified: 2026-03-01 through 2026-03-31" in report
    assert "1 match their seals" in report

    with closing(sqlite3.connect(install.data / "events.sqlite3")) as events, events:
        events.execute("UPDATE events SET decision = 'allow'")
    refused = install.attempt("audit", "verify", "--checkpoint", "kept.json")
    assert refused.returncode == 1
    assert "Event e-1 of 2026-03-02T10:00:00+00:00 from system has been changed" in refused.stderr
