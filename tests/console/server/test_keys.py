import shutil

import pytest
from django.core.exceptions import ImproperlyConfigured
from typer.testing import CliRunner

from console import environment
from console.commands.keys import app
from console.nodes.keys import check_keys, remember_keys
from trust.actors import SYSTEM
from trust.errors import Conflict
from trust.keyfiles import NAMES
from trust.rotation import rotate_key


def create(folder, *options):
    return CliRunner().invoke(app, ["create", str(folder), *options]).exit_code


def test_keys_are_made_once_and_never_replaced(tmp_path):
    folder = tmp_path / "keys"
    assert create(folder) == 0
    made = {file: file.read_bytes() for file in folder.iterdir()}
    assert len(set(made.values())) == len(NAMES)
    assert {file.stat().st_mode & 0o777 for file in made} == {0o600}
    assert (create(folder), create(folder, "--if-missing")) == (1, 0)
    assert {file: file.read_bytes() for file in folder.iterdir()} == made
    (folder / "root.key").unlink()
    assert create(folder, "--if-missing") == 1


def test_nothing_is_made_in_a_folder_that_was_given(tmp_path, monkeypatch):
    monkeypatch.setenv("SANDWATCH_KEYS_DIR", str(tmp_path))
    with pytest.raises(ImproperlyConfigured, match="sandwatch keys create"):
        environment.keys_dir(tmp_path / "data")
    assert list(tmp_path.iterdir()) == []


def test_a_rotated_key_still_matches_the_database_but_no_other_does(db, settings, tmp_path):
    remember_keys()
    settings.KEYS_DIR = shutil.copytree(settings.KEYS_DIR, tmp_path / "keys")
    rotate_key(SYSTEM, "state")
    check_keys()
    (settings.KEYS_DIR / "fingerprint.key").write_bytes(bytes(32))
    with pytest.raises(Conflict, match=r"fingerprint\.key"):
        check_keys()
