import hashlib
import json
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone
from markdown_it import MarkdownIt

from evidence.reviews import actions
from evidence.reviews.documents import as_markdown, as_pdf
from evidence.reviews.follow_ups import add_item, add_note, close_item
from evidence.reviews.format import read_record
from evidence.reviews.queries import digest_of, record_of, signed_reviews
from evidence.tasks import count_reviews, open_reviews
from runbooks.notifications.models import Channel, Notification
from tests.support.leaks import token
from tests.support.pdfs import text_of
from tests.support.policy import APPROVER, RESPONDER, acting
from tests.support.reviews import GATE, counted, refreshed, signed
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.errors import Conflict, Forbidden, Invalid

DAY = timedelta(days=1)


def test_sign_off_freezes_the_record_and_logs_its_hash(send, api):
    send(decision="deny")
    review = counted()
    add_note(RESPONDER, review.pk, text=f"Saw {token()}")
    review = signed(review, APPROVER)
    send(5, decision="allow")
    for change in (
        actions.recount,
        lambda *on: add_note(*on, text="x"),
        lambda *on: actions.pick_gate(*on, **GATE),
    ):
        with pytest.raises(Conflict, match="approver has signed"):
            change(RESPONDER, review.pk)
    frozen = api("auditor").get(f"/api/v1/reviews/{review.pk}/download/json").content
    entry = AuditEntry.objects.get(action="review.signed")
    assert (entry.actor, entry.details["sha256"]) == (
        "approver",
        hashlib.sha256(frozen).hexdigest(),
    )
    assert read_record(frozen).figures.metrics["deny_rate"].now.value == 1
    assert token().encode() not in frozen


def test_a_record_edited_in_the_database_says_so(send, api):
    review, auditor = signed(counted()), api("auditor")
    assert auditor.get(f"/api/v1/reviews/{review.pk}").json()["altered"] is False
    review.frozen = review.frozen.replace(GATE["change"], "Something easier")
    review.save()
    assert auditor.get(f"/api/v1/reviews/{review.pk}").json()["altered"] is True
    assert auditor.get(f"/api/v1/reviews/{review.pk}/download/pdf").status_code == 409


def test_only_a_person_signs_and_only_what_they_read_with_a_gate(send):
    review = counted()
    with pytest.raises(Conflict, match="Pick one gate"):
        actions.sign_off(APPROVER, review.pk, digest=digest_of(record_of(review)))
    read = digest_of(record_of(actions.pick_gate(APPROVER, review.pk, **GATE)))
    with pytest.raises(Forbidden, match="Only a person"):
        actions.sign_off(SYSTEM, review.pk, digest=read)
    add_note(RESPONDER, review.pk, text="One more thing")
    with pytest.raises(Conflict, match="changed since"):
        actions.sign_off(APPROVER, review.pk, digest=read)


@pytest.mark.parametrize(
    "wrong",
    [{"control": "x"}, {"change": " "}, {"metric": "x"}, {"target": 2}, {"target": float("nan")}],
)
def test_a_gate_that_could_not_be_judged_is_refused(send, wrong):
    with pytest.raises(Invalid):
        actions.pick_gate(APPROVER, counted().pk, **GATE | wrong)


@pytest.mark.parametrize(
    ("allowed", "denied", "result"),
    [(9, 1, "met"), (8, 2, "missed"), (5, 0, "met"), (0, 0, "not_measured")],
)
def test_the_next_review_shows_how_the_gate_fared(send, time_machine, allowed, denied, result):
    send(5, decision="deny", reason="a.b=c")
    first = counted()
    time_machine.shift(DAY)
    send(allowed, decision="allow")
    send(denied, decision="deny", reason="a.b=c")
    second = counted()
    signed(first, metric="deny_rate.reason=a.b=c")
    (outcome,) = refreshed(second).figures.outcomes
    assert (outcome.result, outcome.gate.baseline.value, outcome.overlaps) == (result, 1, False)
    assert counted(tenant="acme").figures.outcomes == []


def test_an_action_item_carries_over_until_it_is_closed(send, person, time_machine):
    first = counted()
    for unfit in (person("auditor"), person("responder", "limited", ["acme"])):
        with pytest.raises(Invalid, match="The owner must be"):
            add_item(APPROVER, first.pk, text="Trim egress", owner=unfit.name)
    item = add_item(APPROVER, first.pk, text="Trim egress", owner=person("responder").name)
    first = signed(first)
    time_machine.shift(2 * DAY)
    second = counted()
    assert [each.closed_by for each in record_of(second).items] == [""]
    assert record_of(counted(tenant="acme")).items == []
    close_item(RESPONDER, item.pk)
    assert [record_of(each).items[0].closed_by for each in (first, second)] == ["", "responder"]
    time_machine.shift(2 * DAY)
    assert record_of(counted()).items == []


def test_signed_reviews_are_those_of_the_period_and_the_readers_tenants(send):
    now = timezone.now()
    whole, own, _ = (signed(counted(tenant=name)) for name in ("", "acme", "globex"))
    counted(tenant="acme")
    assert list(signed_reviews(acting("auditor", tenants=["acme"]), now - DAY, now)) == [own]
    assert whole in signed_reviews(SYSTEM, now, now + DAY)
    assert not signed_reviews(SYSTEM, now - 3 * DAY, now - DAY)


def test_a_record_in_the_first_format_still_reads():
    record = read_record((Path(__file__).parent / "review-1.json").read_text())
    for text in (as_markdown(record), text_of(as_pdf(record))):
        assert "Deny rate: at most 10%. It was 50.0% (1 of 2), and is now 25.0% (1 of 4)." in text
        assert "not measured (no probe events)" in text


def test_documents_keep_sandbox_text_as_text_in_any_script(send):
    hostile = "<b>x</b> | [a](http://e.example) ![b](c) `d` *e* _f_ &amp; \\"
    for role in (hostile, "Отдел", "研究開発部", "מכירות", "two\n# lines"):
        send(decision="deny", role=role)
    record = record_of(counted())
    parts = MarkdownIt("commonmark").enable("table").parse(as_markdown(record))
    inline = [child for part in parts for child in part.children or ()]
    assert {child.type for child in inline} == {"text"}
    assert {hostile, "two # lines"} <= {child.content for child in inline}
    text = text_of(as_pdf(record))
    assert all(name in text for name in ("<b>x</b> | [a]", "Отдел", "研究開発部", "מכירות"))


def test_channels_hear_of_a_weekly_review_once_and_whenever_it_is_shared(send):
    with pytest.raises(Conflict, match="No channel"):
        actions.share(RESPONDER, counted().pk)
    Channel.objects.create(name="ops", kind="webhook", topics=["reviews"])
    send(hours=100)
    open_reviews()
    count_reviews()
    (ready,) = Notification.objects.all()
    review_id = int(ready.thread.removeprefix("review:"))
    actions.share(RESPONDER, signed(refreshed(actions.recount(RESPONDER, review_id))).pk)
    first, second = (
        json.dumps(json.loads(each.body)) for each in Notification.objects.order_by("id")
    )
    assert "Week of Feb 23 to Mar 1, 2026: ready for review" in first
    assert all(
        part in second
        for part in ("signed off by responder", GATE["change"], f"/reviews/{review_id}")
    )
