from datetime import timedelta

import pytest
from django.db import connections
from django.test import Client
from django.utils import timezone
from playwright.sync_api import sync_playwright

from fleet.runners.models import Lease, Runner
from fleet.states.models import Fleet
from runbooks.alerts.models import Alert
from runbooks.detection.running import run_detectors
from tests.support.events import stored_event
from tests.support.ingesting import ingest_on_threads
from tests.support.programs import find_program
from tests.support.server import serving
from trust.actors import SYSTEM
from trust.people.sign_in import create_link
from trust.tokens.actions import create_token


@pytest.fixture
def signed_in(person, store):
    """Makes a user and returns a client that is signed in as them."""

    def make(role, name=None, tenants=None):
        client = Client()
        client.force_login(person(role, name, tenants))
        return client

    return make


@pytest.fixture
def send(store):
    """Stores `count` events that happened `seconds` ago."""

    def write(count=1, seconds=20, **fields):
        time = timezone.now() - timedelta(seconds=seconds)
        store.write([stored_event(time=time, **fields) for _ in range(count)])

    return write


@pytest.fixture
def spike(db, send):
    """Makes an alert the way that the product does."""

    def make(tool="shell", **fields):
        send(300, seconds=900, decision="allow", tool="read_file", role="engineer")
        denial = {"decision": "deny", "reason": "tool_not_allowed", "role": "analyst"}
        send(120, **denial | {"tool": tool, "tenant": "acme", "session": "s-1"} | fields)
        run_detectors()
        return Alert.objects.get()

    return make


@pytest.fixture
def lease(db):
    """Makes a live runner that has confirmed nothing, and returns its lease."""

    def make(name):
        fleet, _ = Fleet.objects.get_or_create(name="default")
        return Lease.objects.create(
            runner=Runner.objects.create(fleet=fleet, name=name),
            token=create_token(SYSTEM, "runner", name)[0],
            enforces=["disable_tool"],
        )

    return make


@pytest.fixture
def served(transactional_db, store, settings, monkeypatch):
    from console.asgi import application

    ingest_on_threads(monkeypatch)
    with serving(application) as url:
        settings.PUBLIC_URL = url
        yield url


@pytest.fixture
def browser(served, person, monkeypatch):
    """A Chromium page, signed in as an admin. `browser.errors` holds its console errors."""
    program = find_program("chromium", "chromium-browser", "google-chrome")
    link = create_link(SYSTEM, person("admin").name)
    # Playwright keeps an event loop on this thread, which Django takes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(base_url=served)
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
        page.goto(link)
        yield page
        connections.close_all()
