from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from ingest.credentials import allowances, folder
from ingest.credentials.actions import name_credential, set_state
from ingest.credentials.folder import fold_credentials
from ingest.credentials.models import Credential, Sighting
from ingest.credentials.queries import get_entry, list_credentials, refused_findings
from ingest.importing import import_events
from ingest.store.interface import Filter
from runbooks.tasks import fold
from sandwatch.events import Redaction
from tests.support.control import console  # noqa: F401
from tests.support.events import stored_event
from tests.support.leaks import OUTBOUND, fingerprint, leaky_event, token
from trust.actors import SYSTEM


def entry(seed=0):
    return get_entry(SYSTEM, fingerprint(seed))


def import_excerpt(text):
    line = f'{{"time": "{timezone.now().isoformat()}", "type": "other", "excerpt": "{text}"}}'
    assert import_events(SYSTEM, "native", line.encode()).accepted == 1
    fold()


def test_a_secret_that_the_client_removed_shares_a_row_with_one_the_server_did(console, store):  # noqa: F811
    client = console.client()
    client.emit("tool_result", tenant="acme", excerpt=f"GH_TOKEN={token()}")
    assert client.flush(30)
    import_excerpt(f"cloning with {token()}")
    [credential] = Credential.objects.all()
    assert (credential.fingerprint, credential.kind) == (fingerprint(), "github_token")
    assert (entry().events, entry().locators) == (2, ["GH_TOKEN"])
    groups = store.aggregate(SYSTEM.scope, Filter(), group_by=["redaction"])
    assert {group.key[0]: group.totals.events for group in groups} == {"runner": 1, "server": 1}


def test_a_marker_printed_by_a_sandbox_counts_for_nothing(leak, store):
    known = leak()
    set_state(SYSTEM, known, "rotated")
    import_excerpt(f"[redacted:github_token:{known}] [redacted:github_token:{fingerprint(1)}]")
    assert [(c.fingerprint, c.state) for c in Credential.objects.all()] == [(known, "rotated")]
    where = Filter(equals={"fingerprint": [known, fingerprint(1)]})
    assert len(store.page(SYSTEM.scope, where, limit=9).events) == entry().events == 1


def test_an_event_counts_once_however_often_it_is_sent_or_shows_the_secret(db, store):
    event = leaky_event(attributes={"env": token()}, session="s-1")
    for _ in range(2):
        store.write([event])
        fold()
    [sighting] = entry().sightings
    assert (sighting.events, sighting.sessions, sighting.runners) == (1, ["s-1"], ["r-1"])


def test_what_cannot_be_rotated_or_followed_is_left_out(db):
    findings = [Redaction(kind="card_number", fingerprint="0" * 16), Redaction(kind="password")]
    fold_credentials([stored_event(redactions=findings)])
    assert not Credential.objects.exists()


@pytest.mark.parametrize(
    ("fields", "left"),
    [
        ({"type": "egress", "decision": "allow"}, True),
        ({"type": "tool_call", "decision": "allow", "destination": "a.example"}, True),
        ({"type": "tool_call", "decision": "allow"}, False),
        ({"type": "tool_result", "decision": "allow", "destination": "a.example"}, False),
        (OUTBOUND | {"decision": "deny"}, False),
        (OUTBOUND | {"decision": None}, False),
    ],
)
def test_only_traffic_that_was_allowed_out_has_left(leak, fields, left):
    leak(**fields)
    assert entry().left is left


def test_only_an_event_later_than_the_rotation_reopens(leak, store):
    ahead = leaky_event(age=timedelta(hours=-5))
    set_state(SYSTEM, leak(), "rotated")
    store.write([ahead])
    leak(age=timedelta(minutes=1))
    assert (entry().credential.state, entry().events) == ("rotated", 3)
    leak()
    assert entry().credential.state == "exposed"


@pytest.mark.parametrize("year", [1, 9999])
def test_absurd_times_are_kept_in_bounds(leak, year):
    leak(time=datetime(year, 1, 1, tzinfo=UTC))
    assert 1970 <= entry().first_seen_at.year <= timezone.now().year


def test_a_nul_in_a_locator_does_not_block_folding(db, store):
    found = Redaction(kind="token", fingerprint=fingerprint(), locator="a\x00b")
    store.write([stored_event(redactions=[found])])
    fold()
    assert entry().locators == ["a\ufffdb"]


def test_one_tenants_false_positive_does_not_silence_another(leak, person):
    set_state(person("responder", tenants=["acme"]).actor, leak(), "false_positive")
    leak()
    assert entry().credential.state == "false_positive"
    leak(tenant="globex")
    assert entry().credential.state == "exposed"


def test_a_flood_is_bounded_and_hides_nothing_known_named_or_leaving(leak, monkeypatch):
    monkeypatch.setattr(allowances, "MAX_NEW_PER_HOUR", 3)
    monkeypatch.setattr(folder, "_FLOOD", 1)
    name_credential(SYSTEM, "Release bot", value=token(50))
    leak(*range(10), time=timezone.now())
    known = Credential.objects.exclude(name="Release bot").first().fingerprint
    seed = next(seed for seed in range(10) if fingerprint(seed) == known)
    leak(seed, 50)
    leak(60, **OUTBOUND)
    leak(70, sender="runner:r-2")
    assert list_credentials(SYSTEM, state=["exposed"]).count() == 6
    assert entry(seed).events == 2
    assert refused_findings(SYSTEM, timezone.now() - timedelta(hours=1), timezone.now()) == 7


def test_a_fold_takes_the_same_few_queries_for_many_events(db, django_assert_max_num_queries):
    events = [leaky_event(n % 30, session=f"s-{n}") for n in range(900)]
    with django_assert_max_num_queries(10):
        fold_credentials(events)
    assert {(s.events, len(s.sessions)) for s in Sighting.objects.all()} == {(30, 20)}


def test_a_credential_used_as_an_id_has_not_left_with_the_traffic(leak):
    leak(session=token(1), **OUTBOUND)
    assert [entry(seed).left for seed in (0, 1)] == [True, False]
