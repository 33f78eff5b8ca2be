import pytest
from django.contrib.sessions.middleware import SessionMiddleware
from django.db import OperationalError
from django.test import Client

from console.pages.urls import urlpatterns
from ingest.store.interface import StoreUnavailable

PUBLIC = {"sign-in", "sign-in-link", "sign-in-sso", "sign-in-callback", "api-docs"}
SIMULATED = "This fleet is simulated"


def failing(error):
    def fail(*arguments, **options):
        raise error

    return fail


def test_every_other_page_needs_a_sign_in(client, db):
    routes = [route for entry in urlpatterns for route in getattr(entry, "url_patterns", [entry])]
    for route in (route for route in routes if route.name not in PUBLIC):
        path = "/" + "/".join("1" if "<" in p else p for p in str(route.pattern).split("/"))
        replies = [
            reply for reply in (client.get(path), client.post(path)) if reply.status_code != 405
        ]
        assert replies
        assert all(reply.url.startswith("/sign-in") for reply in replies), path


@pytest.mark.parametrize("path", ["/audit", "/people", "/tokens"])
def test_a_page_beyond_ones_roles_is_neither_offered_nor_shown(signed_in, path):
    viewer = signed_in("viewer")
    assert f'href="{path}"' in signed_in("admin").get("/fleet").text
    assert f'href="{path}"' not in viewer.get("/fleet").text
    reply = viewer.get(path)
    assert reply.status_code == 403
    assert "that takes the role" in reply.text


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/?range=2y", "is one of 15m"),
        ("/?from=yesterday", "ISO 8601"),
        ("/?to=0001-01-01", "ISO 8601"),
        ("/denies?from=2026-02-02&to=2026-01-01", "earlier than"),
        ("/events?colour=red", "Unknown parameter"),
        ("/events?cursor=x", "cursor"),
        ("/alerts?status=x", "is one of unresolved"),
        ("/audit?cursor=x", "cursor"),
        ("/audit?actor=%00", "NUL"),
    ],
)
def test_a_bad_address_names_its_cause(signed_in, path, cause):
    reply = signed_in("admin").get(path)
    assert reply.status_code == 400
    assert cause in reply.text


def test_an_unavailable_store_is_a_503(signed_in, store, monkeypatch):
    monkeypatch.setattr(store, "page", failing(StoreUnavailable("The store is away.")))
    reply = signed_in("viewer").get("/")
    assert (reply.status_code, reply["Retry-After"]) == (503, "2")
    assert "The store is away." in reply.text


def test_a_demo_says_so_on_every_page_and_error(signed_in, settings, store, monkeypatch):
    client = signed_in("viewer")
    assert SIMULATED not in client.get("/").text
    settings.DEMO = True
    replies = [
        client.get("/"),
        Client().get("/sign-in"),
        client.get("/api/docs"),
        client.get("/", headers={"Host": "elsewhere.example"}),
        client.get("/people"),
        Client(enforce_csrf_checks=True).post("/sign-in"),
        client.get("/nowhere"),
    ]
    monkeypatch.setattr(store, "page", failing(RuntimeError()))
    client.raise_request_exception = False
    replies.append(client.get("/"))
    assert [reply.status_code for reply in replies] == [200, 200, 200, 400, 403, 403, 404, 500]
    assert all(SIMULATED in reply.text and "tokens.css" in reply.text for reply in replies)


def test_an_outage_that_a_middleware_meets_is_503_too(signed_in, monkeypatch):
    client = signed_in("viewer")
    client.raise_request_exception = False
    monkeypatch.setattr(SessionMiddleware, "process_response", failing(OperationalError("db-7")))
    reply = client.get("/toggles")
    assert (reply.status_code, reply["Retry-After"]) == (503, "2")
    assert "db-7" not in reply.text
