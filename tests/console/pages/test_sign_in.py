from urllib.parse import urlsplit

import pytest
from django.test import Client

from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.people.actions import create_user, set_active
from trust.people.sign_in import create_link

PASSWORD = "-".join(["long", "enough", "to", "pass"])
OWN_NAVIGATION = {"Sec-Fetch-Site": "none"}


@pytest.fixture
def link(person):
    return urlsplit(create_link(SYSTEM, person("viewer").name)).path


def is_signed_in(client):
    return client.get("/account").status_code == 200


def test_a_link_that_the_person_opens_signs_in_once(client, link):
    assert client.get(link, headers=OWN_NAVIGATION).url == "/"
    assert is_signed_in(client)
    again = Client().get(link, headers=OWN_NAVIGATION)
    assert again.status_code == 403
    assert "has been used" in again.text
    assert "sandwatch user link NAME" in again.text


@pytest.mark.parametrize(
    ("method", "headers"),
    [
        ("get", {}),
        ("get", {"Sec-Fetch-Site": "cross-site"}),
        ("get", OWN_NAVIGATION | {"Sec-Purpose": "prefetch;prerender"}),
        ("head", OWN_NAVIGATION),
    ],
)
def test_a_preview_does_not_use_up_a_link(client, link, method, headers):
    assert getattr(client, method)(link, headers=headers).status_code == 200
    assert not is_signed_in(client)
    client.post(link)
    assert is_signed_in(client)


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/alerts/7?range=1h", "/alerts/7?range=1h"),
        ("https://example.org/", "/"),
        ("//example.org", "/"),
        ("/\\example.org", "/"),
        ("/a\nb", "/"),
    ],
)
def test_a_password_leads_on_only_to_our_own_pages(client, db, wanted, reached):
    create_user(SYSTEM, "viewer", ["viewer"], password=PASSWORD)
    form = {"name": "viewer", "password": PASSWORD, "next": wanted}
    assert client.post("/sign-in", form).url == reached


def test_a_wrong_password_keeps_the_name_and_the_way_back(client, db):
    reply = client.post("/sign-in", {"name": "viewer", "password": PASSWORD, "next": "/fleet"})
    assert "Wrong name or password" in reply.text
    assert 'value="viewer"' in reply.text
    assert 'value="/fleet"' in reply.text
    assert PASSWORD not in reply.text


def test_signing_out_takes_a_post_and_is_audited(signed_in):
    client = signed_in("viewer")
    assert client.get("/sign-out").status_code == 405
    client.post("/sign-out")
    assert not is_signed_in(client)
    assert AuditEntry.objects.latest("id").action == "user.signed_out"


def test_a_disabled_persons_open_page_goes_to_sign_in(signed_in):
    client = signed_in("viewer")
    set_active(SYSTEM, "viewer", active=False)
    reply = client.get("/fleet", headers={"HX-Request": "true"})
    assert reply["HX-Redirect"] == "/sign-in?next=%2Ffleet"
