from contextlib import closing

from ingest.store.interface import Filter, total
from ingest.store.opening import open_store
from tests.backups.test_copying import test_a_store_is_copied_whole  # noqa: F401
from tests.support.install import Install
from tests.support.promise import Stored
from tests.support.services import running_postgres
from trust.scope import EVERYTHING

VERIFIED = "7 events match their seals; 1 await one"


def test_an_install_is_moved_to_the_cluster_and_restored_there(store_url, tmp_path):
    stored = Stored("0.1")
    source = stored.unpack("data", tmp_path / "embedded")
    with running_postgres() as postgres:
        install = Install(tmp_path, postgres.url)
        install.env["SANDWATCH_EVENT_STORE_URL"] = store_url
        assert VERIFIED in install.run("move", "--from", source)
        backup = install.run("backup", tmp_path)
        assert VERIFIED in install.run("restore", backup)
    with closing(open_store(store_url)) as store:
        assert total(store.aggregate(EVERYTHING, Filter())).events == stored.facts["counted"]
    assert "can only go back there" in Install(tmp_path).attempt("restore", backup).stderr
