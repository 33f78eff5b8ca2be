import csv
import io
import json
from datetime import timedelta

import pytest
from django.utils import timezone

from evidence.packs import writing
from evidence.packs.changes import list_changes
from evidence.reviews.actions import pick_gate, request_review, sign_off
from evidence.reviews.preparing import count_due_reviews
from evidence.reviews.queries import digest_of, get_review, record_of
from fleet.bundles.models import Version
from fleet.deploys.models import Approval, Deploy
from fleet.grants.models import Grant
from fleet.runners.models import Receipt
from fleet.toggles.actions import lift_toggle
from fleet.toggles.models import Toggle
from sandwatch.evidence.verify import verify_pack
from tests.support.events import stored_event
from tests.support.packs import exported, files_of, rows_of, today
from tests.support.pdfs import text_of
from tests.support.policy import RESPONDER, acting, deployed
from trust.actors import SYSTEM
from trust.errors import Forbidden, Invalid, NotFound
from trust.people.actions import set_active, set_roles
from trust.people.models import User
from trust.tokens.actions import create_token


def column(path, table, name):
    return [row[name] for row in rows_of(path, table)]


def gaps_in(path, kind):
    return [(g["subject"], g["count"]) for g in rows_of(path, "gaps") if g["kind"] == kind]


def test_a_period_holds_its_records_and_states_its_gaps(history, tmp_path):
    Receipt.objects.create(toggle=history.toggle, lift=False, fleet="default", runner="acme-1")
    lift_toggle(RESPONDER, history.toggle.pk, reason="Over")
    pack = exported(tmp_path, events=True)
    verified = verify_pack(pack)
    assert (verified.events, verified.log.withheld) == (9, 0)
    changes = rows_of(pack, "changes")
    assert [(c["number"], c["reconciled"]) for c in changes] == [(n, "yes") for n in range(1, 7)]
    people = [changes[1][name] for name in ("author", "requested_by", "approver", "ticket")]
    assert people == ["author", "responder", "approver", "GLOBEX-1"]
    assert [c["exception"] for c in changes[2:]] == [
        "",
        "break_glass",
        "toggle_lifted",
        "break_glass",
    ]
    assert rows_of(pack, "approvals")[1]["replay"]["newly_allowed"] == 1
    version = rows_of(pack, "policy_versions")[1]
    assert files_of(pack)[version["file"]].decode() == history.deploy.version.source
    assert column(pack, "confirmations", "runner") == ["acme-1"]
    assert column(pack, "grant_events", "tenant") == ["globex", "acme"]
    assert column(pack, "probes", "resource") == ["network"] * 2
    assert column(pack, "alert_timeline", "kind").count("opened") >= 2
    assert gaps_in(pack, "sequence_gap") == [("default/acme-1", 2), ("default/globex-1", 2)]
    assert gaps_in(pack, "dropped_events") == [("default/globex-1", 2), ("default/acme-1", 2)]
    assert gaps_in(pack, "rejected_records") == [("runner:acme-1", 1), ("runner:globex-1", 1)]
    index = rows_of(pack, "index")
    assert {"CC6.1", "CC7.2", "CC8.1", "A.8.32", "CM-3"} <= {row["control"] for row in index}
    assert {path for row in index for path in row["files"]} <= set(files_of(pack))
    summary = " ".join(text_of(files_of(pack)["summary.pdf"]).split())
    assert "agree with the audit log: 6 of 6" in summary
    assert "does not claim that any control is met" in summary


def test_each_csv_says_what_its_ndjson_says_and_runs_nothing(history, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "_ROWS_PER_WRITE", 2)
    monkeypatch.setattr(writing, "ROWS_PER_CSV", 6)
    pack = exported(tmp_path, events=True)
    files, counted = files_of(pack), verify_pack(pack).manifest.files
    sheets = {}
    for file in (each for each in counted if each.path.endswith(".csv")):
        assert files[file.path].startswith(b"\xef\xbb\xbf")
        rows = list(csv.DictReader(io.StringIO(files[file.path].decode("utf-8-sig"), newline="")))
        assert len(rows) == file.rows <= 6
        assert not any(cell.startswith(("=", "+", "@")) for row in rows for cell in row.values())
        sheets.setdefault(file.path[7:-4].partition("-")[0], []).extend(rows)
    assert all(len(rows) == len(rows_of(pack, name)) for name, rows in sheets.items())
    assert [row["id"] for row in sheets["events"]] == column(pack, "events", "id")
    assert sheets["grant_events"][0]["excerpt"] == "'" + column(pack, "grant_events", "excerpt")[0]


def test_a_tenants_pack_holds_nothing_of_another(history, store, tmp_path):
    store.write([stored_event(fleet="globex", tenant="globex")])
    create_token(SYSTEM, "runner", "r-9", fleet="globex", tenants=["globex"])
    deployed(history.deploy.version, "globex")
    auditor = acting("auditor", tenants=["acme"])
    asked = [{}, {"incident": history.alert.pk}, {"grant": history.grant.pk}, {"sample": ["2"]}]
    packs = [exported(tmp_path, auditor, events=True, **terms) for terms in asked]
    for pack in [*packs, exported(tmp_path, tenant="acme", events=True)]:
        files = files_of(pack)
        files["summary.pdf"] = text_of(files["summary.pdf"]).encode()
        assert [name for name, content in files.items() if b"globex" in content.lower()] == []
        assert verify_pack(pack).manifest.subject.tenant == "acme"
    assert verify_pack(packs[0]).events == 4
    assert set(column(packs[0], "audit", "tenant")) == {"acme"}
    assert column(packs[0], "roles", "person") == ["auditor-of-acme", "viewer-of-both"]
    with pytest.raises(Forbidden):
        exported(tmp_path, auditor, tenant="globex")
    with pytest.raises(NotFound):
        exported(tmp_path, auditor, grant=history.grant.pk - 1)
    with pytest.raises(Invalid, match="Name one of your tenants"):
        exported(tmp_path, acting("auditor", tenants=["acme", "globex"]))


def test_an_incident_a_grant_and_a_sample_hold_only_their_own(history, tmp_path):
    toggle, grant = f"toggle-{history.toggle.pk}", f"grant-{history.grant.pk}"
    incident = exported(tmp_path, incident=history.alert.pk, events=True)
    assert column(incident, "changes", "reference") == [toggle]
    assert set(column(incident, "events", "tenant")) == {"acme"}
    assert {"alert.opened", "toggle.set"} <= set(column(incident, "audit", "action"))
    under = exported(tmp_path, grant=history.grant.pk)
    assert column(under, "events", "grant") == [history.grant.uid]
    sample = exported(tmp_path, sample=["2", grant])
    assert column(sample, "changes", "number") == [2, 6]
    assert column(sample, "approvals", "deploy") == [f"deploy-{history.deploy.pk}"]
    cited = {entry for entries in column(sample, "changes", "audit_entries") for entry in entries}
    assert cited <= set(column(sample, "audit", "entry"))
    assert rows_of(sample, "toggles") == []
    assert [verify_pack(pack).events for pack in (incident, under, sample)] == [4, 1, 0]
    with pytest.raises(Invalid, match="7 is not one of the 6 changes"):
        exported(tmp_path, sample=["7"])


@pytest.mark.parametrize(
    ("edit", "difference"),
    [
        (lambda: Approval.objects.update(approver="another"), "approver differs"),
        (lambda: Approval.objects.all().delete(), "approver differs"),
        (lambda: Version.objects.update(ticket="T-9"), "the version's signed record differs"),
        (lambda: Deploy.objects.update(requested_by="another"), "requested_by differs"),
        (lambda: Grant.objects.update(tools=["shell"]), "what it grants differs"),
        (lambda: Toggle.objects.update(created_by="another"), "created_by differs"),
        (lambda: Toggle.objects.update(created_at="2020-01-01T00:00Z"), "its row is missing"),
        (lambda: Toggle.objects.create(kind="stop_everything"), "it has no audit entry"),
    ],
)
def test_the_list_of_changes_shows_an_edited_row(history, edit, difference):
    edit()
    changes = list_changes(SYSTEM, **today())
    found = [each.differences[0] for each in changes if each.reconciled == "no"]
    assert found
    assert all(each.startswith(difference) for each in found)


def test_roles_are_listed_as_they_were_held(person, store, tmp_path, time_machine):
    for day, step in enumerate(
        [
            lambda: person("viewer", "colleague"),
            lambda: set_roles(SYSTEM, "colleague", ["approver"]),
            lambda: set_active(SYSTEM, "colleague", active=False),
            lambda: set_active(SYSTEM, "colleague", active=True),
        ],
        1,
    ):
        time_machine.move_to(f"2027-01-0{day}T00:00Z", tick=False)
        step()
    period = {"start": timezone.now() - timedelta(days=9), "end": timezone.now() + timedelta(1)}
    held = rows_of(exported(tmp_path, **period), "roles")
    assert [(r["roles"], r["since"][9], r["until"] and r["until"][9]) for r in held] == [
        (["viewer"], "1", "2"),
        (["approver"], "2", "3"),
        (["approver"], "4", None),
    ]
    User.objects.update(roles=["admin"])
    assert gaps_in(exported(tmp_path, **period), "integrity") == [("colleague", None)]


def test_a_runners_silences_are_stated(db, store, tmp_path, time_machine):
    time_machine.move_to("2027-01-01T12:30Z", tick=False)
    times = [timezone.now() - timedelta(hours=hours) for hours in (9, 8, 4)]
    store.write([stored_event(time=time) for time in times])
    store.write([stored_event(runner="r-2")])
    gaps = rows_of(exported(tmp_path), "gaps")
    silent = [g for g in gaps if g["kind"] == "silent_runner"]
    assert [(g["subject"], g["start"][11:16], g["end"][11:16]) for g in silent] == [
        ("default/r-1", "05:00", "08:00"),
        ("default/r-1", "09:00", "12:30"),
    ]


def test_a_signed_review_is_held_as_it_was_signed(db, store, person, tmp_path):
    admin = person("admin").actor
    review = request_review(admin, **today())
    count_due_reviews()
    metric = next(iter(get_review(admin, review.pk).figures.metrics))
    gate = {"control": "network", "change": "Fewer hosts", "bound": "at_most", "target": 0}
    picked = pick_gate(admin, review.pk, metric=metric, **gate)
    signed_review = sign_off(admin, review.pk, digest=digest_of(record_of(picked)))
    pack = exported(tmp_path)
    [row] = rows_of(pack, "reviews")
    assert files_of(pack)[f"reviews/{signed_review.pk}.json"].decode() == signed_review.frozen
    [entry] = [each for each in rows_of(pack, "audit") if each["action"] == "review.signed"]
    sums = {f["path"]: f["sha256"] for f in json.loads(files_of(pack)["manifest.json"])["files"]}
    assert entry["details"]["sha256"] == row["sha256"] == sums[f"reviews/{signed_review.pk}.json"]
