import json
import re
import shutil
import subprocess
import sys
import zipfile

import msgspec
import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.db import transaction

from fleet.toggles.models import Toggle
from ingest.seals.models import Seal
from sandwatch.evidence.errors import Unverified
from sandwatch.evidence.signing import pem_of
from sandwatch.evidence.verify import verify_pack
from tests.support.events import stored_event
from tests.support.packs import (
    exported,
    files_of,
    kept_checkpoint,
    rows_of,
    run_sql,
    signed_again,
    zipped,
)
from tests.support.programs import find_program
from trust import keys
from trust.actors import SYSTEM
from trust.audit.log import record, sign_checkpoint
from trust.audit.models import AuditEntry, AuditHead
from trust.audit.verify import verify_log
from trust.rotation import rotate_key


@pytest.fixture
def pack(history, tmp_path):
    return exported(tmp_path, events=True)


def cause_of(path, *arguments, **options):
    with pytest.raises(Unverified) as caught:
        verify_pack(path, *arguments, **options)
    return str(caught.value)


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


def note():
    with transaction.atomic():
        return record(SYSTEM, "test.noted", "thing")


def test_a_changed_byte_of_the_zip_fails(pack, tmp_path):
    """Every byte of the first header and of the end, and a spread of the others."""
    data, spoilt = pack.read_bytes(), tmp_path / "spoilt.zip"
    for place in {*range(60), *range(0, len(data), 499), *range(len(data) - 240, len(data))}:
        spoilt.write_bytes(flipped(data, place))
        assert cause_of(spoilt)
    for changed in (data + b"\n", b"#" + data, data[:-1], data[: len(data) // 2], b""):
        spoilt.write_bytes(changed)
        assert cause_of(spoilt)


def test_a_changed_added_or_removed_file_is_named(pack, tmp_path):
    files, spoilt = files_of(pack), tmp_path / "spoilt.zip"
    assert not verify_pack(zipped(spoilt, files.items())).as_exported
    for name, content in files.items():
        changed = flipped(content, len(content) // 2) if content else b" "
        blamed = "signature" if name.startswith("signature/") else name
        assert blamed in cause_of(zipped(spoilt, (files | {name: changed}).items()))
        rest = [pair for pair in files.items() if pair[0] != name]
        assert cause_of(zipped(spoilt, rest)) == f"{name} is missing."
    assert cause_of(zipped(spoilt, [*files.items(), ("../x", "")])) == "../x has been added."
    with pytest.warns(UserWarning, match="Duplicate"):
        zipped(spoilt, [("summary.pdf", "forged"), *files.items()])
    assert cause_of(spoilt) == "summary.pdf has been added again."
    assert "reordered" in cause_of(zipped(spoilt, reversed(files.items())))


@pytest.mark.parametrize("name", ["tables/changes.csv", "tables/events.ndjson"])
def test_an_added_removed_or_reordered_row_is_named(pack, tmp_path, name):
    files = files_of(pack)
    *rest, one, other = files[name].splitlines(keepends=True)
    for rows, cause in [
        ([one, other, other], "rows were added"),
        ([one], "rows were removed"),
        ([other, one], "a row was edited or moved"),
    ]:
        spoilt = zipped(tmp_path / "spoilt.zip", (files | {name: b"".join(rest + rows)}).items())
        assert re.fullmatch(f"{name} .*{cause}.", cause_of(spoilt))


@pytest.mark.parametrize(
    ("name", "edit", "cause"),
    [
        ("tables/audit.ndjson", lambda t: t.replace(b"approver", b"another"), "as the log has it"),
        ("proofs/log.ndjson", lambda t: t.replace(b"approver", b"another"), "has been changed"),
        ("proofs/log.ndjson", lambda t: t.split(b"\n", 1)[1], "entry 1 is missing"),
        ("tables/events.ndjson", lambda t: t.replace(b"deny", b"allow"), "changed or removed"),
        ("tables/events.ndjson", lambda t: t.replace(b"=cmd", b"ls"), "changed or removed"),
        ("proofs/seals.ndjson", lambda t: t.split(b"\n", 1)[1], "seal of audit entry .* missing"),
    ],
)
def test_the_keys_holder_cannot_edit_what_the_log_proves(pack, tmp_path, name, edit, cause):
    files, spoilt = files_of(pack), tmp_path / "spoilt.zip"
    assert verify_pack(signed_again(spoilt, files)).as_exported
    assert re.search(cause, cause_of(signed_again(spoilt, files | {name: edit(files[name])})))


def test_an_event_that_no_seal_covers_is_left_out_and_cannot_be_put_in(pack, store, tmp_path):
    store.write([planted := stored_event()])
    run_sql(store, "DELETE FROM event_batches")
    honest = verify_pack(exported(tmp_path, events=True))
    assert (honest.events, honest.manifest.gaps["unsealed_events"]) == (9, 1)
    files = files_of(pack)
    files["tables/events.ndjson"] += msgspec.json.encode(planted) + b"\n"
    files["proofs/events.ndjson"] += b"{}\n"
    assert "No seal covers row 10" in cause_of(signed_again(tmp_path / "spoilt.zip", files))


def test_a_pack_from_an_edited_database_fails_and_says_so_itself(pack, store, tmp_path):
    run_sql(store, "UPDATE events SET decision = 'allow' WHERE type = 'probe'")
    spoilt = exported(tmp_path, events=True)
    assert "has been changed or removed since audit entry" in cause_of(spoilt)
    assert rows_of(spoilt, "gaps")[0]["kind"] == "integrity"
    Seal.objects.all().delete()
    assert re.match("The seal of audit entry .* missing", cause_of(exported(tmp_path, events=True)))
    entry = AuditEntry.objects.get(pk=2)
    AuditEntry.objects.filter(pk=2).update(body=entry.body.replace("auditor", "admin"))
    assert cause_of(exported(tmp_path)) == "Audit entry 2 has been changed."


def test_a_log_cut_short_behind_a_kept_checkpoint_fails(pack, tmp_path):
    earlier, head = kept_checkpoint(tmp_path), AuditHead.objects.get()
    assert "newer than the pack" in cause_of(pack, checkpoints=[earlier])
    for _ in range(3):
        note()
    kept = kept_checkpoint(tmp_path)
    AuditEntry.objects.filter(pk__gt=head.size).delete()
    head.save()
    cut = exported(tmp_path)
    assert verify_pack(cut, checkpoints=[earlier])
    assert "It was cut short" in cause_of(cut, checkpoints=[earlier, kept])
    assert "it was rewritten" in cause_of(exported(tmp_path), checkpoints=[kept])


def test_old_packs_and_checkpoints_outlive_a_rotation(history, tmp_path):
    (key := tmp_path / "root.pem").write_bytes(pem_of(keys.root_key()))
    sign_checkpoint()
    kept, old = kept_checkpoint(tmp_path), exported(tmp_path)
    rotate_key(SYSTEM, "checkpoint")
    rotate_key(SYSTEM, "state")
    new = exported(tmp_path)
    assert len({files_of(each)["signature/signing-key.pem"] for each in (old, new)}) == 2
    assert all(verify_pack(each, key, [kept]) for each in (old, new))
    assert {row["reconciled"] for row in rows_of(new, "changes")} == {"yes"}
    assert verify_log()


def test_the_command_needs_no_django_and_says_where_the_key_came_from(pack, tmp_path):
    def verify(*arguments):
        code = "import sys; sys.modules['django'] = None; from sandwatch.cli import main; main()"
        command = [sys.executable, "-c", code, "verify", *arguments]
        return subprocess.run(command, capture_output=True, text=True, env={}, cwd=tmp_path)

    assert "the key came only from the pack itself" in verify(pack).stdout
    (key := tmp_path / "key").write_text(f"{keys.root_hash()}\r\n", encoding="utf-16")
    trusted = verify(pack, "--key", key)
    assert (trusted.returncode, "Warning" in trusted.stdout) == (0, False)
    Toggle.objects.update(created_by="another")
    edited = verify(exported(tmp_path), "--key", key)
    assert (edited.returncode, "tampered with" in edited.stderr) == (1, True)
    key.write_bytes(pem_of(Ed25519PrivateKey.generate().public_key().public_bytes_raw()))
    refused = verify(pack, "--key", key)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert f"signed under root key {keys.root_hash()}" in refused.stderr
    assert "not a signed checkpoint" in cause_of(pack, checkpoints=[key])
    assert "No such file" in cause_of(tmp_path / "absent.zip")
    assert "not an evidence pack" in cause_of(zipped(tmp_path / "other.zip", [("a", "b")]))
    newer = json.dumps({"format": "sandwatch-pack", "version": 2})
    future = zipped(tmp_path / "future.zip", (files_of(pack) | {"manifest.json": newer}).items())
    assert "Upgrade Sandwatch" in cause_of(future)


def test_the_openssl_recipe_works_as_printed(pack, tmp_path):
    find_program("openssl")
    folder = tmp_path / "unpacked"
    [recipe] = re.findall(r"```sh\n(.*?)```", files_of(pack)["README.md"].decode(), re.DOTALL)

    def run(changes):
        shutil.rmtree(folder, ignore_errors=True)
        with zipfile.ZipFile(pack) as archive:
            archive.extractall(folder)
        for name, content in changes.items():
            (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
        return subprocess.run(["sh"], input=recipe, cwd=folder, capture_output=True, text=True)

    sound = run({})
    assert (sound.returncode, sound.stderr) == (0, "")
    assert sound.stdout.splitlines()[-1].startswith(keys.root_hash())
    assert verify_pack(folder).events == 9
    stranger = pem_of(Ed25519PrivateKey.generate().public_key().public_bytes_raw())
    for changes in [
        {"tables/changes.csv": b""},
        {"tables/changes.csv": None},
        {"extra.txt": b""},
        {"manifest.json": b"{}"},
        {"SHA256SUMS": flipped(files_of(pack)["SHA256SUMS"], 0)},
        {"signature/signing-key.pem": stranger},
    ]:
        failed = run(changes)
        assert failed.returncode
        assert "All files are as signed" not in failed.stdout
