import pytest

from tests.support.install import Install
from tests.support.services import running_postgres


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def new_install(tmp_path):
    """Makes installs that have yet to be set up, and stops any that was started."""
    made = []

    def make(database_url=""):
        folder = tmp_path / f"install-{len(made)}"
        folder.mkdir()
        made.append(Install(folder, database_url))
        return made[-1]

    yield make
    for each in made:
        each.stop()
        if each.log.exists():
            print(each.log.read_text())
