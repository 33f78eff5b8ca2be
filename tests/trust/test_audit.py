from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from trust.actors import SYSTEM
from trust.audit.log import current_checkpoint, record, sign_checkpoint
from trust.audit.models import AuditEntry, AuditHead, Checkpoint
from trust.audit.verify import BrokenLog, verify_log


def append(count, **fields):
    for number in range(count):
        with transaction.atomic():
            record(SYSTEM, "test.noted", f"thing {number}", **fields)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"actor": "someone"}, "entry 2 has been changed"),
        ({"body": "{}"}, "entry 2 has been changed"),
        ({"salt": "00"}, "entry 2 has been changed"),
        ({"chain": "0" * 64}, "entry 2 does not follow"),
        ({"id": 9}, "entry 2 is missing"),
        ({"stamp": "0" * 64}, "entry 2 was not written by this server"),
        (dict.fromkeys(("body", "salt", "actor", "action", "target"), ""), "2 has been erased"),
    ],
)
def test_a_changed_entry_is_named(db, change, cause):
    append(3)
    assert verify_log() == 3
    AuditEntry.objects.filter(pk=2).update(**change)
    with pytest.raises(BrokenLog, match=cause):
        verify_log()


@pytest.mark.parametrize(("rewritten", "cause"), [(0, "once had 3"), (3, "signed checkpoint")])
def test_a_checkpoint_shows_a_log_that_was_cut_or_rewritten_whole(db, rewritten, cause):
    append(3)
    sign_checkpoint()
    AuditEntry.objects.all().delete()
    AuditHead.objects.all().delete()
    append(rewritten)
    with pytest.raises(BrokenLog, match=cause):
        verify_log()


def test_only_a_kept_checkpoint_shows_a_log_cut_along_with_its_own(db):
    append(2)
    short = AuditHead.objects.get()
    append(1)
    kept, _ = current_checkpoint()
    AuditEntry.objects.filter(pk=3).delete()
    short.save()
    assert verify_log() == 2
    with pytest.raises(BrokenLog, match="ends at entry 2, but once had 3"):
        verify_log([kept])
    append(2)
    with pytest.raises(BrokenLog, match="up to entry 3 differs"):
        verify_log([kept])


def test_a_forged_checkpoint_is_refused(db):
    append(1)
    sign_checkpoint()
    signed = Checkpoint.objects.get().signed
    Checkpoint.objects.update(signed=signed.replace('"payload":"ey', '"payload":"ez', 1))
    with pytest.raises(BrokenLog, match="signature does not match"):
        verify_log()


def test_concurrent_actions_make_one_chain(transactional_db):
    def work(_):
        append(10)
        connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
    assert verify_log() == 40
    with pytest.raises(RuntimeError, match="transaction"):
        record(SYSTEM, "test.noted", "outside any action")


def test_the_api_pages_through_what_the_reader_may_see(api, django_assert_num_queries):
    append(3, tenant="acme")
    append(2, tenant="globex")
    assert api("viewer").get("/api/v1/audit").status_code == 403
    auditor = api("auditor", tenants=["acme"])
    with django_assert_num_queries(2):
        first = auditor.get("/api/v1/audit?limit=2&action=test").json()
    last = auditor.get(first["next"]).json()
    assert [entry["id"] for entry in first["results"] + last["results"]] == [3, 2, 1]
    assert last["next"] is None
    for query in ("limit=0", "limit=many", "actr=system", "actor=%00"):
        assert auditor.get(f"/api/v1/audit?{query}").status_code == 400
