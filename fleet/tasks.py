from collections import Counter

from celery import shared_task

from fleet import metrics
from fleet.grants.sweeping import sweep_grants
from fleet.runners.queries import Status, list_runners
from fleet.runners.sweeping import end_lapsed_leases, forget_departed
from fleet.toggles.actions import expire_toggles
from fleet.toggles.queries import list_toggles
from fleet.toggles.rotating import rotate_due
from trust.actors import SYSTEM


@shared_task
def sweep() -> None:
    expire_toggles()
    sweep_grants()
    end_lapsed_leases()
    forget_departed()
    _measure()
    # Last, as it may wait for the hook.
    rotate_due()


def _measure() -> None:
    runners = list_runners(SYSTEM)
    counts = Counter(runner.status for runner in runners)
    for status in Status:
        metrics.RUNNERS.labels(status).set(counts[status])
    metrics.RUNNERS_BEHIND.set(sum(not runner.up_to_date for runner in runners if runner.leases))
    metrics.TOGGLES.set(list_toggles(SYSTEM, in_force=True).count())
