from contextlib import nullcontext

import pytest
from rest_framework.test import APIClient

from tests.support.databases import POSTGRES_URL, empty_postgres_database
from trust.actors import SYSTEM
from trust.people.actions import create_user
from trust.tokens.actions import create_token


@pytest.fixture
def store(settings, tmp_path):
    """An empty event store, which `event_store()` returns too."""
    from ingest.storage import event_store

    sqlite = nullcontext(f"sqlite:///{tmp_path / 'events.sqlite3'}")
    with empty_postgres_database() if POSTGRES_URL else sqlite as url:
        settings.EVENT_STORE_URL = url
        store = event_store()
        store.migrate()
        yield store
        store.close()


@pytest.fixture
def person(db):
    """Makes a user, named for their role unless a name is given."""

    def make(role, name=None, tenants=None):
        return create_user(SYSTEM, name or role, [role], tenants=tenants)

    return make


@pytest.fixture
def api(person):
    """Makes a user and returns an API client that holds their token."""

    def make(role, name=None, tenants=None):
        _, secret = create_token(SYSTEM, "user", person(role, name, tenants).name)
        return APIClient(headers={"Authorization": f"Bearer {secret}"})

    return make
