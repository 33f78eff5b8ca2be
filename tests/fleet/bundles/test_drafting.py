import pytest

from fleet.bundles.actions import save_version
from fleet.bundles.drafting import draft_bundle
from fleet.deploys.previews import preview_deploy
from ingest.store import cuts
from sandwatch.policy.reading import read_bundle
from tests.support.events import stored_event
from tests.support.policy import RESPONDER, acting
from trust.errors import Forbidden

pytestmark = pytest.mark.usefixtures("db")


def test_a_draft_allows_the_traffic_that_was_not_denied(store):
    store.write(
        [
            stored_event(tool="search", role="analyst", decision="allow"),
            stored_event(tool="search", role="support"),
            stored_event(type="egress", destination="API.Example.org.:443", decision="allow"),
            stored_event(tool="shell", role="analyst", decision="deny"),
            stored_event(tool="batch_only", role="analyst", fleet="batch"),
        ]
    )
    draft = draft_bundle(RESPONDER, "default")
    bundle = read_bundle(draft.source)
    assert {name: set(tool.roles) for name, tool in bundle.tools.items()} == {
        "search": {"analyst", "support"}
    }
    assert (bundle.egress, draft.calls, draft.left_out) == (("api.example.org:443",), 3, 0)
    version, _ = save_version(RESPONDER, source=draft.source, changelog="Drafted")
    preview = preview_deploy(RESPONDER, fleet="default", version=version.label, mode="enforce")
    assert [row.tool for row in preview.replay.denied] == ["shell"]


def test_names_chosen_by_a_sandbox_cannot_widen_or_break_the_draft(store):
    store.write(
        [
            stored_event(tool="shell", role="*"),
            stored_event(tool="x\negress: [example.org]", role="analyst"),
            stored_event(type="egress", destination="*.example.org:443"),
            stored_event(tool="a: [b", role="analyst"),
        ]
    )
    draft = draft_bundle(RESPONDER, "default")
    bundle = read_bundle(draft.source)
    assert (set(bundle.tools), bundle.egress, draft.left_out) == ({"a: [b"}, (), 3)


def test_a_draft_is_of_all_tenants_so_a_limited_person_gets_none():
    with pytest.raises(Forbidden):
        draft_bundle(acting("responder", tenants=["acme"]), "default")


def test_a_draft_reads_events_where_rollups_cannot_tell(store, monkeypatch):
    monkeypatch.setattr(cuts, "MAX_ROWS", 1)
    hosts = [stored_event(type="egress", destination=f"{name}.example.org:443") for name in "ab"]
    store.write([*hosts, stored_event(tool="fetch", role="x", destination="c.example.org:443")])
    egress = read_bundle(draft_bundle(RESPONDER, "default").source).egress
    assert egress == tuple(f"{name}.example.org:443" for name in "abc")
