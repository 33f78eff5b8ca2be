import hashlib
import json
import shutil
from datetime import timedelta

import pytest
from asgiref.sync import async_to_sync
from django.utils import timezone

from evidence import tasks
from evidence.packs import building, keeping, proofs
from evidence.packs.actions import download_pack, request_pack
from evidence.packs.models import Pack, PackPart, packs_folder
from evidence.retention.expiring import expire
from sandwatch.evidence.verify import verify_pack
from tests.support.events import stored_event
from tests.support.packs import seal, today
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry


@pytest.fixture(autouse=True)
def _no_earlier_packs():
    shutil.rmtree(packs_folder(), ignore_errors=True)


@async_to_sync
async def body_of(response):
    return b"".join([chunk async for chunk in response.streaming_content])


def downloaded(pack, folder):
    (path := folder / "pack.zip").write_bytes(body_of(download_pack(SYSTEM, pack.pk)))
    return path


def stored():
    return [*packs_folder().glob("*"), *PackPart.objects.all()]


def test_an_auditor_asks_waits_and_downloads_until_it_expires(history, api, tmp_path, time_machine):
    auditor = api("auditor")
    (key := tmp_path / "key.pem").write_bytes(auditor.get("/api/v1/audit/root-key").content)
    (kept := tmp_path / "kept.json").write_bytes(auditor.get("/api/v1/audit/checkpoint").content)
    first = auditor.get("/api/v1/changes", today() | {"limit": 4}).json()
    last = auditor.get(first["next"]).json()
    assert ([row["number"] for row in last["results"]], last["next"]) == ([5, 6], None)
    asked = auditor.post("/api/v1/packs", today() | {"sample": [2, 5]}, format="json")
    url = f"/api/v1/packs/{asked.json()['id']}"
    assert (asked.status_code, auditor.get(f"{url}/download").status_code) == (202, 409)
    tasks.build_packs()
    ready = auditor.get(url).json()
    assert (ready["status"], ready["progress"]) == ("ready", 1)
    (pack := tmp_path / "pack.zip").write_bytes(body_of(auditor.get(f"{url}/download")))
    assert hashlib.sha256(pack.read_bytes()).hexdigest() == ready["sha256"]
    assert len(verify_pack(pack, key, [kept]).manifest.subject.references) == 2
    assert api("viewer").get(f"{url}/download").status_code == 403
    assert api("auditor", "limited", ["acme"]).get(f"{url}/download").status_code == 404
    time_machine.move_to(timezone.now() + timedelta(days=7))
    assert "has expired" in auditor.get(f"{url}/download").content.decode()
    tasks.expire_data()
    assert stored() == []
    entries = AuditEntry.objects.filter(action__startswith="pack.").order_by("id")
    assert [(entry.actor, entry.action[5:]) for entry in entries] == [
        ("auditor", "requested"),
        ("system", "finished"),
        ("auditor", "downloaded"),
        ("system", "expired"),
    ]


def test_bad_requests_say_why(api, store):
    auditor, period = api("auditor"), today()
    for body, status, cause in [
        ({}, 400, "one of a period"),
        (period | {"grant": 1}, 400, "one of a period"),
        ({"start": period["start"]}, 400, "both its start and its end"),
        ({"start": period["end"], "end": period["start"]}, 400, "starts before it ends"),
        ({"incident": 10**30}, 404, "no alert"),
        (period | {"sample": ["deploy-1"]}, 400, "not one of the 0 changes"),
        *[(period, 202, "waiting")] * 5,
        (period, 429, "in the making"),
    ]:
        reply = auditor.post("/api/v1/packs", body, format="json")
        assert (reply.status_code, cause in json.dumps(reply.json())) == (status, True)


def test_a_killed_export_is_taken_up_again(db, store, tmp_path, time_machine):
    pack = request_pack(SYSTEM, **today())
    Pack.objects.update(status="running", attempts=1)
    tasks.build_packs()
    assert stored() == []
    time_machine.move_to(timezone.now() + building.ABANDONED_AFTER)
    tasks.build_packs()
    assert verify_pack(downloaded(pack, tmp_path)).as_exported


def test_a_failed_export_says_why_and_leaves_no_file(db, store, monkeypatch):
    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("evidence.packs.writing.Spool.add", full_disk)
    request_pack(SYSTEM, **today())
    tasks.build_packs()
    assert Pack.objects.get().error == "The file could not be written: No space left on device."
    assert stored() == []


def test_an_export_that_expiry_overtakes_starts_again(
    db, store, tmp_path, monkeypatch, time_machine
):
    period = today()
    seal(store, stored_event())
    time_machine.move_to(timezone.now() + timedelta(days=100))
    matches = proofs.matches
    monkeypatch.setattr(proofs, "matches", lambda *both: (expire(), matches(*both))[1])
    pack = request_pack(SYSTEM, events=True, **period)
    tasks.build_packs()
    assert Pack.objects.get().status == "waiting"
    tasks.build_packs()
    assert verify_pack(downloaded(pack, tmp_path)).manifest.gaps["expired"] == 1


def test_a_download_holds_nothing_of_an_earlier_attempt(db, store, tmp_path, monkeypatch):
    monkeypatch.setattr(keeping, "PART_BYTES", 4096)
    pack = request_pack(SYSTEM, **today())
    Pack.objects.update(attempts=1)
    stray = pack.parts.create(attempt=1, number=0, data=b"half written")
    tasks.build_packs()
    assert verify_pack(downloaded(pack, tmp_path)).as_exported
    tasks.expire_data()
    assert stray not in stored()
    assert verify_pack(downloaded(pack, tmp_path)).as_exported
