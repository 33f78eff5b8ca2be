import pytest

from ingest.store.interface import Filter
from tests.support.control import console  # noqa: F401
from trust.scope import EVERYTHING


@pytest.fixture
def received(store):
    def events(**equals):
        where = Filter(equals={name: [value] for name, value in equals.items()})
        return sorted(store.page(EVERYTHING, where, limit=1000).events, key=lambda e: e.seq)

    return events
