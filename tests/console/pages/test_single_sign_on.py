"""Against a real provider, on loopback."""

import logging
from dataclasses import replace
from datetime import timedelta
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import requests
from django.test import Client
from django.utils import timezone

from tests.support.authenticator import code_of
from tests.support.provider import running_provider
from trust.actors import SYSTEM
from trust.people.models import User
from trust.people.sign_in import create_link
from trust.sso.provider import Provider, read_groups

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::DeprecationWarning")]

GROUPS = '{"on-call": {"roles": ["responder"], "tenants": ["acme"]}}'


@pytest.fixture(scope="module")
def issuer():
    with running_provider() as url:
        yield url


def set_up(issuer, settings):
    back = {"redirect_uris": [f"{settings.PUBLIC_URL}/sign-in/sso/callback"]}
    client = requests.post(f"{issuer}/oauth2/clients", json=back).json()
    settings.OIDC = Provider(
        issuer=issuer,
        client_id=client["client_id"],
        client_secret=client["client_secret"],
        groups=read_groups(GROUPS),
    )
    put_in(issuer, "on-call")


def put_in(issuer, *groups):
    claims = {"preferred_username": "responder", "groups": groups}
    requests.put(f"{issuer}/users/u-1", json=claims).raise_for_status()


def way_back(client, form=None, **changes):
    """The path to which the provider sends the browser."""
    asked = urlsplit(client.get("/sign-in/sso?next=/fleet").url)
    query = dict(parse_qsl(asked.query))
    assert query["code_challenge_method"] == "S256"
    url = asked._replace(query=urlencode(query | changes)).geturl()
    answer = requests.post(url, form or {"sub": "u-1"}, allow_redirects=False)
    back = urlsplit(answer.headers["Location"])
    return f"{back.path}?{back.query}"


def test_a_browser_signs_in_gives_a_code_and_is_refused_without_its_group(
    issuer, browser, served, settings
):
    set_up(issuer, settings)
    settings.REQUIRE_TOTP = True
    # The provider's own page names a style sheet on a CDN.
    browser.route(
        lambda url: not url.startswith((served, issuer)), lambda route: route.fulfill(body="")
    )

    def sign_on():
        browser.goto("/fleet")
        browser.get_by_role("link", name="Continue with single sign-on").click()
        browser.get_by_placeholder("sub").fill("u-1")
        browser.get_by_role("button", name="Authorize").click()

    sign_on()
    browser.wait_for_url(f"{served}/sign-in/code")
    assert browser.get_by_alt_text("QR code").evaluate("image => image.naturalWidth")
    browser.get_by_label("Code", exact=True).fill(code_of(browser.locator("pre").inner_text()))
    browser.get_by_role("button", name="Turn on").click()
    browser.get_by_role("link", name="Continue").click()
    browser.wait_for_url(f"{served}/fleet")
    browser.goto("/account")
    assert browser.locator(".facts dd").all_inner_texts() == ["Responder", "acme"]
    assert not [error for error in browser.errors if "Content Security Policy" in error]

    put_in(issuer, "alumni")
    browser.goto("about:blank")
    browser.context.clear_cookies()
    sign_on()
    browser.get_by_text("None of your groups").wait_for()
    assert User.objects.get(name="responder").roles == []


def test_an_answer_counts_once_in_the_browser_that_asked_for_twelve_hours(
    issuer, db, client, settings, time_machine
):
    set_up(issuer, settings)
    back = way_back(client)
    assert "another browser" in Client().get(back).text
    assert client.get(back).url == "/fleet"
    assert client.get(back).status_code == 403
    assert client.get("/account").status_code == 200
    time_machine.move_to(timezone.now() + timedelta(hours=12))
    assert client.get("/account").status_code == 302


def test_an_answer_that_does_not_check_out_lets_nobody_in(
    issuer, db, client, settings, monkeypatch, caplog
):
    from authlib.integrations.base_client import OpenIDMixin
    from joserfc.jwk import RSAKey

    set_up(issuer, settings)
    assert "did not sign you in" in client.get(way_back(client, {"action": "deny"})).text
    assert client.get(way_back(client, nonce="another")).status_code == 403
    real = requests.get(f"{issuer}/jwks").json()["keys"][0]
    other = real | {"n": RSAKey.generate_key(2048).as_dict()["n"]}
    with monkeypatch.context() as patch:
        patch.setattr(OpenIDMixin, "fetch_jwk_set", lambda *_, **__: {"keys": [other]})
        assert client.get(way_back(client)).status_code == 403
    with monkeypatch.context() as patch:
        patch.setattr(OpenIDMixin, "userinfo", lambda *_, **__: {"sub": "u-2"})
        settings.OIDC = replace(settings.OIDC, name_claim="only-in-user-info")
        assert client.get(way_back(client)).status_code == 403
    settings.OIDC = replace(settings.OIDC, client_secret="wrong")
    assert client.get(way_back(client)).status_code == 403
    settings.OIDC = replace(settings.OIDC, issuer=f"{issuer}/")
    assert client.get("/sign-in/sso").status_code == 403
    causes = [line.getMessage() for line in caplog.records if line.levelno == logging.WARNING]
    for cause in ("nonce", "signature", "another subject", "invalid_client", "OIDC_ISSUER"):
        assert cause in str(causes)
    assert not User.objects.exists()


def test_a_link_from_the_server_works_while_the_provider_is_down(db, client, settings):
    with running_provider() as issuer:
        set_up(issuer, settings)
        client.get(way_back(client))
    client = Client()
    down = client.get("/sign-in/sso")
    assert (down.status_code, "sandwatch user link" in down.text) == (503, True)
    client.post(urlsplit(create_link(SYSTEM, "responder")).path)
    assert client.get("/account").status_code == 200
