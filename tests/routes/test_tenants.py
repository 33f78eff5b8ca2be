"""Someone who is limited to acme, in an install where another tenant is busy too."""

import io
import json
import re
import zipfile

import pytest
from django.db import transaction
from django.utils import timezone

from evidence.packs.actions import request_pack
from evidence.packs.building import build_next
from fleet.runners.enrolment import enrol
from fleet.toggles.actions import set_toggle
from ingest.credentials.actions import set_state
from ingest.importing import import_events
from ingest.seals.sealing import seal_pending
from runbooks.detection.running import run_detectors
from runbooks.folding import fold_events
from runbooks.notifications.actions import add_channel
from runbooks.notifications.models import Channel
from runbooks.notifications.routing import Routing
from sandwatch.control.messages import Enrolment
from tests.support import leaks, policy, reviews
from tests.support.pdfs import text_of
from tests.support.routes import Caller, plain_route, stated_rules
from tests.support.tenants import add_tenant
from trust.actors import SYSTEM
from trust.people.actions import create_user, set_roles
from trust.tokens.actions import create_token

# The other tenant's name, which each of its texts holds.
MARKER = "zebulon"
FOR_PEOPLE = [
    rule
    for rule in stated_rules()
    if rule.who not in ("anyone", "everyone signed in")
    and not plain_route(rule.method, rule.address.partition("?")[0])
]
READS = [rule for rule in FOR_PEOPLE if rule.method == "GET" and not rule.whole_install]


def admin(name, tenants=None):
    return Caller(name, user=create_user(SYSTEM, name, ["admin"], tenants=tenants))


def readable(content):
    """With archives and PDFs opened."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return "\n".join(name + readable(archive.read(name)) for name in archive.namelist())
    return text_of(content) if content.startswith(b"%PDF") else content.decode(errors="replace")


def seen_by(caller, rule, values):
    answer = caller.call(rule.method, *rule.filled(values))
    return answer, f"{answer.headers} {answer.flashed} {readable(answer.content)}"


def marks_in(text, theirs):
    return re.findall(rf"(?i).{{0,50}}(?:{MARKER}|{theirs['fingerprint']}).{{0,50}}", text)


def share_people_and_machines(hook_url):
    """What serves both tenants, or all, must not tell one of the other."""
    both, why = ["acme", MARKER], f"Because of {MARKER}"
    person = create_user(SYSTEM, "both", ["responder"], tenants=both)
    set_roles(SYSTEM, person.name, ["responder", "auditor"])
    create_token(person.actor, "user", person.name)
    # Under a grant that acme's people can read, its holder acts in the other tenant too.
    terms = {"tenant": "acme", "user": "u-1", "tools": ["shell"]}
    grant = policy.granted("sandbox", by=person.actor, **terms)
    set_toggle(person.actor, kind="disable_tool", target="shell", tenant=MARKER, reason=why)
    for name, tenants in (("both", both), ("all", None)):
        token = create_token(SYSTEM, "runner", name, tenants=tenants)[0]
        enrol(token, Enrolment(instance="i-1", enforces=["disable_tool"]))
        events = [
            {"time": timezone.now().isoformat(), "type": "tool_call", "boot": "b", "seq": 3 * n}
            | {"tenant": tenant, "tool": f"{tenant}-tool", "grant": grant.uid, "decision": "allow"}
            for n, tenant in enumerate([*both, *both, f"{MARKER}-too"])
        ]
        import_events(token.actor, "native", json.dumps(events).encode())
    set_state(person.actor, leaks.fingerprint("shared"), "rotating", note=why)
    add_channel(SYSTEM, MARKER, "webhook", {"url": hook_url}, Routing(tenants=[MARKER]))
    Channel.objects.update(last_error=why, failing_since=timezone.now())
    fold_events()
    run_detectors()
    seal_pending()
    return grant


@pytest.fixture
def theirs(values):
    """Acme's review and pack are made again, now that there is something that they could leak."""
    theirs = add_tenant(MARKER, scale=2)
    # For every tenant, but about the other one.
    set_toggle(SYSTEM, kind="disable_tool", target=f"{MARKER}-tool", reason=f"Abuse at {MARKER}")
    values["grant"] = share_people_and_machines(values["hook"]).pk
    review = reviews.counted(tenant="acme")
    period = {"start": review.start, "end": timezone.now()}
    pack = request_pack(SYSTEM, tenant="acme", events=True, **period)
    build_next()
    values |= {"review": review.pk, "pack": pack.pk, "me": "limited"}
    return theirs


def test_a_limited_person_neither_sees_nor_touches_another_tenant(values, theirs):
    limited, unlimited, faults = admin("limited", ["acme"]), admin("unlimited"), []
    # Here the limit is the token's, and its owner has none.
    held = Caller.with_token("held token", "user", unlimited.name, tenants=["acme"])
    for rule in READS:
        for caller in (limited, held) if rule.address.startswith("/api/") else (limited,):
            answer, text = seen_by(caller, rule, values)
            assert answer.status == 200, (rule, caller.name)
            faults += [f"{rule} shows {caller.name} {mark}" for mark in marks_in(text, theirs)[:3]]

    naming_them = [rule for rule in FOR_PEOPLE if rule.names() & theirs.keys()]
    for rule in naming_them:
        answer, text = seen_by(limited, rule, values | theirs)
        # A page may repeat what it was asked for.
        asked = [str(theirs[name]) for name in rule.names() & {"tenant", "session", "fingerprint"}]
        asked += [theirs["fingerprint"]] if "secret" in rule.names() else []
        asked += [theirs[name] for name in rule.names() & {"person", "gone_runner"}]
        for value in asked:
            text = re.sub(rf"{value}(?![-_.]\w)", "", text)
        faults += [f"{rule} of theirs shows {mark}" for mark in marks_in(text, theirs)[:3]]
        is_search = (rule.method == "GET" and "?" in rule.address) or "secret" in rule.names()
        if not is_search and (answer.wrote or not answer.failed):
            faults.append(f"{rule} of theirs answers {answer.status} {answer.flashed}")
    assert not faults, "\n".join(faults)

    # The marker is there to be found, in each form of answer.
    for address in (
        *("/", "/alerts", "/audit", "/denies", "/egress", "/fleet", "/secrets", "/tools"),
        *("/api/v1/events/csv", "/packs/$pack/download", "/reviews/$review/download/pdf"),
    ):
        rule = next(rule for rule in READS if rule.address == address)
        assert marks_in(seen_by(unlimited, rule, values | theirs)[1], theirs), rule


@pytest.mark.slow
def test_no_figure_that_a_limited_person_sees_moves_with_another_tenant(values, time_machine):
    """A count or a chart carries no marker, so this compares before and after."""
    time_machine.move_to(timezone.now(), tick=False)
    limited = admin("limited", ["acme"])

    def pages():
        texts = {}
        # All tenants' audit entries are one chain, whose length a checkpoint has to give.
        for rule in (r for r in READS if not r.address.endswith(("/checkpoint", "/integrity"))):
            text = readable(limited.call("GET", rule.filled(values)[0]).content)
            # CSRF tokens differ each time, and a fleet's revision rises with anyone's toggle.
            texts[rule] = re.sub(r"\b[A-Za-z0-9]{64}\b|\b1,?(?:[0-9]{3},?){4}\b", "", text)
        with transaction.atomic():
            figures = reviews.counted(tenant="acme").figures_json
            transaction.set_rollback(True)
        return texts | {"a new review": figures}

    before = pages()
    # A credential that both have seen would leave acme's queue, as docs/secrets.md says.
    add_tenant(MARKER, scale=3, shared_leak="another")
    changes = [
        f"{r}: {change(before[r], text)}" for r, text in pages().items() if text != before[r]
    ]
    assert not changes, "\n".join(changes)


def change(old, new):
    at = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(old))
    return " became ".join(repr(text[max(at - 80, 0) : at + 80]) for text in (old, new))
