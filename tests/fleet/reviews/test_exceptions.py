import pytest

from fleet.reviews.actions import review_exception
from fleet.reviews.queries import list_exceptions, why_not_review
from fleet.toggles.actions import lift_toggle
from tests.support.control import disable
from tests.support.policy import APPROVER, RESPONDER, acting
from trust.actors import SYSTEM
from trust.errors import Conflict, Forbidden, Invalid, NotFound
from trust.models import AuditEntry

pytestmark = pytest.mark.usefixtures("db")
ADMIN = acting("admin")


def lifted(**scope):
    lift_toggle(ADMIN, disable(**scope).pk)
    return list_exceptions(SYSTEM).first()


def test_a_lifted_toggle_is_open_until_a_second_person_reviews_it():
    exception = lifted()
    for actor in (ADMIN, SYSTEM, RESPONDER):
        with pytest.raises(Forbidden) as refusal:
            review_exception(actor, exception.pk, note="Fine")
        assert why_not_review(actor, exception) == str(refusal.value)
    with pytest.raises(Invalid):
        review_exception(APPROVER, exception.pk, note=" ")
    for _ in range(2):
        assert review_exception(APPROVER, exception.pk, note="Fine").outcome == "ratified"
    with pytest.raises(Conflict, match="approver has reviewed"):
        review_exception(acting("approver", "other"), exception.pk, note="No", justified=False)
    assert not list_exceptions(APPROVER, open=True)
    assert AuditEntry.objects.filter(action="exception.reviewed").count() == 1


def test_a_limited_approver_reviews_only_their_tenants_exceptions():
    limited, own = acting("approver", tenants=["acme"]), lifted(tenant="acme")
    for other in (lifted(tenant="globex"), lifted()):
        with pytest.raises(NotFound):
            review_exception(limited, other.pk, note="Fine")
    assert not review_exception(limited, own.pk, note="Fine").open
