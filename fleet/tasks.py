from celery import shared_task

from fleet.grants.sweeping import sweep_grants
from fleet.runners.registration import forget_lapsed_registrations
from fleet.runners.sweeping import end_lapsed_leases, forget_departed
from fleet.toggles.actions import expire_toggles
from fleet.toggles.rotating import rotate_due


@shared_task
def sweep() -> None:
    expire_toggles()
    sweep_grants()
    end_lapsed_leases()
    forget_departed()
    forget_lapsed_registrations()
    # Last, as it may wait for the hook.
    rotate_due()
