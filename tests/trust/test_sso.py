from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from console.sign_in_settings import read_provider, totp_is_required
from evidence.packs.accounts import altered_accounts
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.errors import Conflict, Forbidden, Invalid, Unauthenticated
from trust.people.actions import set_active, set_own_password, set_roles
from trust.people.models import User
from trust.people.sign_in import create_link
from trust.sso.accounts import account_for, bind_account
from trust.sso.provider import Provider, read_groups
from trust.tokens.actions import create_token
from trust.tokens.queries import VOUCHED_FOR, authenticate

GROUPS = """{
    "staff": {"roles": ["viewer"]},
    "platform": {"roles": ["admin"]},
    "acme": {"roles": ["responder"], "tenants": ["acme"]},
    "globex": {"roles": ["responder"], "tenants": ["globex"]},
    "globex-leads": {"roles": ["approver"], "tenants": ["globex"]}
}"""


def provider(issuer="https://id.example", **options):
    groups = read_groups(GROUPS)
    return Provider(issuer=issuer, client_id="c", client_secret="s", groups=groups, **options)


def arrive(*groups, by=None, **claims):
    usual = {"sub": "7", "preferred_username": "on-call", "groups": list(groups)}
    return account_for(by or provider(), usual | claims)


@pytest.mark.parametrize(
    ("groups", "roles", "tenants"),
    [
        (["staff", "unknown"], ["viewer"], None),
        (["acme", "globex"], ["responder"], ["acme", "globex"]),
        (["staff", "acme"], ["viewer", "responder"], ["acme"]),
        (["platform", "acme"], ["responder", "admin"], None),
        (["acme", "globex", "globex-leads"], ["responder", "approver"], ["globex"]),
        (["acme", "globex-leads"], [], None),
    ],
)
def test_groups_never_add_up_to_more_than_one_of_them_gives(groups, roles, tenants):
    assert provider().access(groups) == (roles, tenants)


def test_changes_at_the_provider_are_audited_and_losing_the_groups_ends_everything(db, client):
    arrive("staff")
    client.force_login(arrive("acme", preferred_username="renamed"))
    _, secret = create_token(SYSTEM, "user", "on-call")
    with pytest.raises(Forbidden, match="None of your groups"):
        arrive()
    by_provider = AuditEntry.objects.filter(actor="provider:oidc").order_by("id")
    assert [(entry.action, entry.details.get("after")) for entry in by_provider] == [
        ("user.created", None),
        ("user.roles_changed", ["responder"]),
        ("user.tenants_changed", None),
        ("user.roles_changed", []),
    ]
    with pytest.raises(Invalid, match="lost their roles"):
        create_link(SYSTEM, "on-call")
    assert (arrive("staff").tenants, altered_accounts()) == (None, [])
    assert client.get("/account").status_code == 302
    with pytest.raises(Unauthenticated):
        authenticate(f"Bearer {secret}")


def test_a_matching_name_or_address_takes_over_no_account(person):
    person("admin", "owner@example.com")
    arrive("staff")
    for claims in (
        {"sub": "8", "preferred_username": "Owner@example.com"},
        {"sub": "8", "preferred_username": None, "email": "owner@example.com"},
        {"sub": "8"},
        {"by": provider("https://other.example")},
    ):
        with pytest.raises(Conflict, match="sandwatch user bind"):
            arrive("platform", **claims)
    with pytest.raises(Forbidden):
        arrive(sub="9", preferred_username="stranger")
    assert User.objects.count() == 2
    bind_account(SYSTEM, provider(), "owner@example.com", "8")
    assert arrive("staff", sub="8").name == "owner@example.com"


def test_nothing_local_outlasts_the_providers_word(db, time_machine):
    user = arrive("staff")
    with pytest.raises(Invalid, match="through the provider"):
        set_own_password(user.actor, "x" * 20)
    with pytest.raises(Conflict):
        set_roles(SYSTEM, "on-call", ["admin"])
    _, secret = create_token(SYSTEM, "user", "on-call")
    time_machine.move_to(timezone.now() + VOUCHED_FOR + timedelta(seconds=1))
    with pytest.raises(Unauthenticated, match="30 days"):
        authenticate(f"Bearer {secret}")
    arrive("staff")
    assert authenticate(f"Bearer {secret}")
    set_active(SYSTEM, "on-call", active=False)
    with pytest.raises(Forbidden, match="disabled"):
        arrive("staff")


@pytest.mark.parametrize(
    "claims", [{"realm": {"roles": [1, "staff"]}}, {"realm.roles": "staff", "realm": 3}]
)
def test_the_groups_claim_may_be_nested_or_a_single_name(db, claims):
    assert arrive(by=provider(groups_claim="realm.roles"), **claims).roles == ["viewer"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OIDC_ISSUER", "http://id.example"),
        ("OIDC_CLIENT_SECRET", ""),
        ("OIDC_GROUPS", ""),
        ("OIDC_GROUPS", '{"a": {"roles": ["root"]}}'),
        ("OIDC_GROUPS", '{"a": {"roles": ["viewer"], "tenant": ["acme"]}}'),
        ("OIDC_SCOPES", "profile"),
        ("REQUIRE_TOTP", "ture"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value):
    right = {"ISSUER": "https://id.example", "CLIENT_ID": "c", "CLIENT_SECRET": "s"}
    for suffix, text in (right | {"GROUPS": GROUPS}).items():
        monkeypatch.setenv(f"SANDWATCH_OIDC_{suffix}", text)
    assert read_provider() == provider()
    monkeypatch.setenv(f"SANDWATCH_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=name):
        read_provider() and totp_is_required()
