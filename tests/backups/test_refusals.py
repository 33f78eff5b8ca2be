from dataclasses import replace

import msgspec
import pytest

from console.backups.archive import opened_backup
from console.backups.replacing import refuse_unfit
from tests.support.promise import Stored
from trust.errors import Conflict


@pytest.fixture
def contents(store):
    with opened_backup(Stored("0.1").backup) as contents:
        refuse_unfit(contents)
        yield contents


@pytest.mark.parametrize(
    ("later", "cause"),
    [
        ({"migrations": ["fleet.9999_later"]}, "fleet.9999_later"),
        ({"event_schema": 99}, "schema 99"),
    ],
)
def test_a_newer_versions_backup_is_refused(contents, later, cause):
    with pytest.raises(Conflict, match=f"newer Sandwatch .*{cause}"):
        refuse_unfit(replace(contents, header=msgspec.structs.replace(contents.header, **later)))


def test_an_embedded_install_refuses_what_would_not_fit(contents, monkeypatch):
    monkeypatch.setattr("console.backups.replacing.is_embedded", lambda: True)
    with pytest.raises(Conflict, match="is free"):
        refuse_unfit(replace(contents, disk_bytes=2**62))
