import json
from types import SimpleNamespace

import pytest
from django.utils import timezone

from fleet.bundles.actions import save_version
from fleet.toggles.actions import set_toggle
from ingest.detectors.findings import Finding, Span
from ingest.importing import import_events
from runbooks.alerts.models import Alert
from runbooks.alerts.raising import report
from tests.support.events import stored_event
from tests.support.policy import AUTHOR, RESPONDER, deployed, granted, saved, source
from trust.actors import Actor
from trust.scope import Scope


@pytest.fixture
def history(db, store, person):
    """A day in an install with two tenants, in which Globex's name turns up all over."""
    person("auditor", "auditor-of-acme", ["acme"])
    person("auditor", "auditor-of-globex", ["globex"])
    person("viewer", "viewer-of-both", ["acme", "globex"])
    deployed(saved("search"))
    calls = {"decision": "deny", "tool": "globex_crm", "role": "analyst", "tenant": "globex"}
    store.write([stored_event(runner="globex-1", **calls)])
    text = source("search", "globex_crm")
    version, _ = save_version(AUTHOR, source=text, changelog="For Globex", ticket="GLOBEX-1")
    made = SimpleNamespace(deploy=deployed(version))
    for tenant in ("globex", "acme"):
        now = timezone.now()
        trouble = {"title": f"Denials at {tenant}", "span": Span(now, now), "count": 1}
        finding = Finding(signal="deny_rate", key=tenant, severity="page", tenant=tenant, **trouble)
        report(finding)
        made.alert = Alert.objects.get(tenant=tenant)
        terms = {"tenant": tenant, "reason": f"=Stop {tenant}", "alert_id": made.alert.pk}
        made.toggle = set_toggle(RESPONDER, kind="disable_tool", target="shell", **terms)[0]
        made.grant = granted("sandbox", user=f"{tenant}-user", tools=["python"], tenant=tenant)
        events = [
            {"type": "tool_call", "grant": made.grant.uid, "excerpt": '=cmd|"/c"\n山田', "seq": 1},
            {"type": "probe", "decision": "deny", "resource": "network", "seq": 2},
            {"type": "tool_call", "decision": "allow", "seq": 5},
            {"type": "other", "reason": "events_dropped", "attributes": {"count": 2}, "seq": 6},
            {"type": "nonsense", "time": "never"},
        ]
        body = json.dumps([{"time": timezone.now().isoformat(), "boot": "b"} | e for e in events])
        runner = Actor("runner", f"{tenant}-1", Scope.of([tenant]), fleet="default")
        import_events(runner, "native", body.encode())
    return made
