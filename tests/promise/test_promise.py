"""Every later version must pass these for every release's folder. Mend the code, not the folder."""

import json
import subprocess
import sys

import pytest

from sandwatch.client import Client
from sandwatch.evidence.verify import verify_pack
from sandwatch.policy.reading import read_bundle
from tests.support.install import Install
from tests.support.promise import VERSIONS, Stored
from tests.support.services import free_port


@pytest.fixture(params=VERSIONS)
def stored(request):
    return Stored(request.param)


def test_there_is_a_promise_to_keep():
    assert "0.1" in VERSIONS


def test_its_bundle_is_read(stored):
    bundle = read_bundle((stored.folder / "bundle.yaml").read_text())
    assert bundle.tools["shell"].calls_per_session == 20


def test_its_pack_verifies(stored):
    assert verify_pack(stored.folder / "pack.zip").events == len(stored.facts["events"]) - 1


def test_its_saved_state_is_obeyed_without_a_console(stored, tmp_path):
    url, folder = f"http://127.0.0.1:{free_port()}", stored.unpack("client", tmp_path)
    with Client(url, stored.token("runner"), folder=folder) as client:
        assert client.check("fetch", role="analyst").reason == "tool_disabled"


@pytest.mark.slow
def test_its_backup_is_restored(stored, tmp_path):
    printed = Install(tmp_path).run("restore", stored.backup)
    assert f"{len(stored.facts['events']) - 1} events match their seals; 1 await one" in printed


@pytest.mark.slow
def test_its_databases_are_served_to_its_client_script_with_its_spool(stored, tmp_path, request):
    install = Install(tmp_path)
    request.addfinalizer(install.stop)
    stored.unpack("data", install.data)
    install.up()
    stored.check_served_by(install)

    env = install.env | {
        "SANDWATCH_URL": install.url,
        "SANDWATCH_TOKEN": stored.token("runner"),
        "SANDWATCH_CLIENT_DIR": str(stored.unpack("client", tmp_path / "client")),
    }
    script = [sys.executable, stored.folder / "client_script.py"]
    assert json.loads(subprocess.check_output(script, env=env)) == {
        "verdicts": [
            [True, ""],
            [False, "over_quota"],
            [False, "tool_not_allowed"],
            [False, "tool_disabled"],
            [True, ""],
            [False, "destination_not_allowed"],
        ],
        "policy": "support@1",
        "tools": ["fetch", "search", "shell"],
        "prompt": "Sort the ticket.",
        "cut": ["fetch"],
        "flushed": True,
    }
    ids = [event["id"] for event in install.all("events", tenant="acme")]
    assert (len(ids), sum(name.startswith("spooled-") for name in ids)) == (10, 3)
    install.run("audit", "checkpoint")
    sealed = len(stored.facts["events"]) + len(ids)
    assert f"{sealed} events match their seals; 0 await" in install.run("audit", "verify")
