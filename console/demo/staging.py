"""Gets the install ready for a visitor, before its servers start."""

from django.utils import timezone

from console.demo import board
from console.demo.history import backfill
from console.demo.inbox import remove_on_call_channel
from console.demo.past import play_the_past
from console.demo.policy import stage_policy
from console.demo.traffic import LAUNCH
from evidence.reviews.scheduling import open_due_reviews
from fleet.bundles.queries import list_versions
from fleet.grants.actions import revoke_grant
from fleet.grants.queries import list_grants
from fleet.toggles.actions import lift_toggle
from fleet.toggles.queries import list_toggles
from ingest.queries import page_events
from ingest.store.interface import Filter
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import UNRESOLVED, list_alerts
from runbooks.leaks.findings import SIGNAL as SECRET_LEAK
from trust.actors import SYSTEM

_AGAIN = "The demo started again."


def set_the_stage() -> None:
    now = timezone.now()
    if is_first := not list_versions(SYSTEM).exists():
        play_the_past(now)
    # These calls obey the toggles that stood meanwhile, or runners would seem not to enforce them.
    latest = page_events(SYSTEM, Filter(end=now), limit=1).events
    backfill(max([now - LAUNCH, *(event.time for event in latest)]), timezone.now(), now)
    if not is_first:
        _clear_away()
    stage_policy()
    open_due_reviews()


def _clear_away() -> None:
    """Undo an earlier run's responses, so that each incident can happen again."""
    board.clear()
    remove_on_call_channel()
    for toggle in list_toggles(SYSTEM, in_force=True):
        lift_toggle(SYSTEM, toggle.pk, reason=_AGAIN)
    for grant in list_grants(SYSTEM, open=True):
        revoke_grant(SYSTEM, grant.pk, reason=_AGAIN)
    for alert in list_alerts(SYSTEM, status=UNRESOLVED).exclude(signal=SECRET_LEAK, detector=""):
        resolve(SYSTEM, alert.pk, resolution=Alert.Resolution.INCIDENT, note=_AGAIN)
