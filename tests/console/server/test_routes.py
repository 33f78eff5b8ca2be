import re
import socket
from urllib.parse import urlsplit

import pytest
import requests
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from console.server.openapi import rendered_document
from console.server.routes import ROUTES
from tests.support.install import bearer
from tests.support.server import serving
from trust.actors import SYSTEM
from trust.http.router import FALLBACK_BODY_BYTES
from trust.tokens.actions import create_token


@pytest.fixture
def url(transactional_db, store):
    from console.asgi import application

    with serving(application) as url:
        yield url


@pytest.mark.slow
def test_the_openapi_document_is_valid_and_has_the_routes_that_bypass_django(client):
    GENERATOR_STATS.reset()
    rendered_document.cache_clear()
    document = client.get("/api/schema").json()
    validate_schema(document)
    assert not GENERATOR_STATS
    assert all(route.method.lower() in document["paths"][route.path] for route in ROUTES)
    assert document["paths"]["/api/v1/events"].keys() == {"get", "post"}


def test_metrics_take_a_token_off_loopback(url, person):
    families = re.findall(r"^# TYPE (\S+)", requests.get(f"{url}/metrics").text, re.M)
    assert "sandwatch_open_alerts" in families
    assert len(families) == len(set(families))
    proxied = {"X-Forwarded-For": "192.0.2.7"}
    for sign_of_a_proxy in (
        proxied,
        {"X-Forwarded-For": "127.0.0.1"},
        {"X-Forwarded-Proto": "https"},
        {"Forwarded": "for=192.0.2.7"},
        {"Host": "sandwatch.example.com"},
    ):
        assert requests.get(f"{url}/metrics", headers=sign_of_a_proxy).status_code == 401
    # As nginx asks when it is told nothing but where to.
    with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as bare:
        bare.sendall(b"GET /metrics HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        assert bare.recv(12).endswith(b"401")
    token = create_token(SYSTEM, "user", person("viewer").name)[1]
    assert requests.get(f"{url}/metrics", headers=proxied | bearer(token)).ok


def test_django_is_never_handed_a_body_that_it_would_spool_to_disk(url, settings):
    assert FALLBACK_BODY_BYTES < settings.FILE_UPLOAD_MAX_MEMORY_SIZE
    chunks = iter([b"x" * FALLBACK_BODY_BYTES, b"x"])
    assert requests.post(f"{url}/api/v1/toggles", data=chunks).status_code == 413


def test_the_api_reads_chunked_bodies_and_answers_bad_input_in_json(url, person):
    headers = bearer(create_token(SYSTEM, "user", person("admin").name)[1])
    headers["Content-Type"] = "application/json"

    def post(body):
        return requests.post(f"{url}/api/v1/tokens", body, headers=headers)

    assert post(iter([b'{"kind": "user", ', b'"name": "admin"}'])).status_code == 201
    secret = "gh" + "p_" + "aB3dE6gH9" * 4
    replies = [
        post(f'{{"kind": "{secret}", "name": "admin"}}'),
        post("[" * 100_000),
        requests.get(f"{url}/api/v1/tokens?cursor=cD1hYmM=", headers=headers),
        requests.get(f"{url}/api/v1/events?decision=maybe", headers=headers),
        requests.post(f"{url}/v1/metrics", headers=headers),
    ]
    assert [reply.status_code for reply in replies] == [400, 400, 400, 400, 404]
    assert all(secret not in reply.json()["error"] for reply in replies)
