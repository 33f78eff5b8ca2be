import pytest
import requests
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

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


def test_the_openapi_document_is_valid_and_has_the_routes_that_bypass_django(client):
    GENERATOR_STATS.reset()
    document = client.get("/api/schema").json()
    validate_schema(document)
    assert not GENERATOR_STATS
    assert all(route.method.lower() in document["paths"][route.path] for route in ROUTES)
    assert document["paths"]["/api/v1/events"].keys() == {"get", "post"}


def test_metrics_take_a_token_off_loopback(url, person):
    assert "sandwatch_toggles_in_force 0.0" in requests.get(f"{url}/metrics").text
    proxied = {"X-Forwarded-For": "192.0.2.7"}
    assert requests.get(f"{url}/metrics", headers=proxied).status_code == 401
    token = create_token(SYSTEM, "user", person("viewer").name)[1]
    assert requests.get(f"{url}/metrics", headers=proxied | bearer(token)).ok


def test_django_is_never_handed_a_body_that_it_would_spool_to_disk(url, settings):
    assert FALLBACK_BODY_BYTES < settings.FILE_UPLOAD_MAX_MEMORY_SIZE
    chunks = iter([b"x" * FALLBACK_BODY_BYTES, b"x"])
    assert requests.post(f"{url}/api/v1/toggles", data=chunks).status_code == 413
