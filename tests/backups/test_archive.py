import json
import random
import zipfile

import pytest

from console.backups.archive import opened_backup, write_backup
from console.backups.contents import sum_up
from tests.support.promise import Stored
from trust.errors import Conflict, Invalid

BACKUP = Stored("0.1").backup


def read(path):
    with opened_backup(path) as contents:
        return contents.header, contents.keys, sum_up(contents)


def rewritten(path, name, change):
    """With checksums that are right, so that only the manifest can tell."""
    with zipfile.ZipFile(BACKUP) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            if (
                data := change(old.read(member)) if member == name else old.read(member)
            ) is not None:
                new.writestr(member, data)
    return path


def test_no_flipped_bit_changes_what_is_read(tmp_path):
    whole, expected, refused = BACKUP.read_bytes(), read(BACKUP), 0
    for place in random.Random(1).sample(range(len(whole)), 100):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << place % 8
        (tmp_path / "b").write_bytes(damaged)
        try:
            # A zip has bytes that mean nothing, such as each member's date.
            assert read(tmp_path / "b") == expected
        except Invalid:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("length", [0, 10, 5000, -1])
def test_a_file_that_was_cut_short_is_refused(tmp_path, length):
    (tmp_path / "b").write_bytes(BACKUP.read_bytes()[:length])
    with pytest.raises(Invalid, match="damaged"):
        read(tmp_path / "b")


@pytest.mark.parametrize(
    "change", [lambda _: None, lambda _: b"", lambda data: data.replace(b"ls -l", b"ls -a")]
)
def test_a_table_that_differs_from_the_manifest_is_named(tmp_path, change):
    with pytest.raises(Invalid, match="events/events cannot be read"):
        read(rewritten(tmp_path / "b", "events/events", change))


def test_an_evidence_pack_is_no_backup():
    with pytest.raises(Invalid, match="is no Sandwatch backup"):
        read(BACKUP.with_name("pack.zip"))


def test_a_newer_format_is_refused_whatever_it_holds(tmp_path):
    later = json.dumps({"format": "sandwatch-backup", "version": 2}).encode()
    with pytest.raises(Conflict, match=r"newer Sandwatch \(format 2"):
        read(rewritten(tmp_path / "b", "manifest.json", lambda _: later))


def test_a_backup_that_fails_leaves_no_file(tmp_path):
    damaged = rewritten(tmp_path / "b", "events/events", lambda _: b"")
    with opened_backup(damaged) as contents, pytest.raises(Invalid):
        write_backup(tmp_path / "copy", contents)
    assert list(tmp_path.iterdir()) == [damaged]
