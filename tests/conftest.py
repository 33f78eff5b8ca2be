from contextlib import nullcontext

import pytest
from django.db import connection
from rest_framework.test import APIClient

from ingest.storage import event_store
from tests.support.databases import POSTGRES_URL, disconnect_all, empty_postgres_database
from tests.support.opensearch import OPENSEARCH_URL, empty_opensearch_store
from trust.actors import SYSTEM
from trust.people.actions import create_user
from trust.tokens.actions import create_token


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        uses_fixture = {"db", "transactional_db", "store", "install"} & set(item.fixturenames)
        if uses_fixture or item.get_closest_marker("django_db"):
            item.add_marker("database")
        if item.path.parent.name == "opensearch":
            item.add_marker("opensearch")
            item.add_marker("slow")
        if "browser" in item.fixturenames:
            item.add_marker("browser")
        if {"browser", "install"} & set(item.fixturenames) or item.get_closest_marker("packaging"):
            item.add_marker("slow")
        # Slow tests share servers with those of their file, and all of OpenSearch's share one.
        shared = "opensearch" if item.get_closest_marker("opensearch") else item.module.__name__
        item.add_marker(pytest.mark.xdist_group(shared))


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup):
    yield
    if POSTGRES_URL:
        # The server's threads outlive the tests, and their connections would block the clean-up.
        disconnect_all(connection.settings_dict["NAME"])


@pytest.fixture
def store_url(tmp_path):
    """Of an event store that has yet to be migrated, on the engine that the suite was given."""
    if OPENSEARCH_URL:
        empty = empty_opensearch_store(OPENSEARCH_URL)
    elif POSTGRES_URL:
        empty = empty_postgres_database()
    else:
        empty = nullcontext(f"sqlite:///{tmp_path / 'events.sqlite3'}")
    with empty as url:
        yield url


@pytest.fixture
def store(settings, store_url):
    """An empty event store, which `event_store()` returns too."""
    usual_url, settings.EVENT_STORE_URL = settings.EVENT_STORE_URL, store_url
    store = event_store()
    store.migrate()
    yield store
    store.close()
    # `settings` may outlast the database's flush, which migrates the event store that is set.
    settings.EVENT_STORE_URL = usual_url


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
