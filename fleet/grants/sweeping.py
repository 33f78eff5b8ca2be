"""Noting who runs while a grant is in force, and putting its end on record."""

from django.db import transaction

from fleet.grants.models import Grant, GrantStatus
from fleet.runners.models import Lease
from fleet.states.issuing import issue_for, lock_states
from fleet.states.models import Fleet
from trust.actors import SYSTEM, Actor
from trust.audit.log import record
from trust.scope import Scope


def sweep_grants() -> None:
    """Runners end a grant on time by themselves; this only tidies it out of their state."""
    for grant in list(Grant.objects.filter(started_at__isnull=False, swept=False)):
        with transaction.atomic():
            lock_states()
            grant.refresh_from_db()
            if grant.status == GrantStatus.ACTIVE:
                note_processes(grant)
                grant.save()
            elif not grant.swept:
                grant.swept = True
                publish(SYSTEM, "grant.expired", grant)


def note_processes(grant: Grant) -> None:
    """Leases are forgotten, and a process that never sends an event must still be missed."""
    leases = Lease.objects.select_related("runner")
    if grant.fleet:
        leases = leases.filter(runner__fleet=grant.fleet)
    running = {
        (lease.runner.fleet_id, lease.runner.name, lease.instance)
        for lease in leases
        if not grant.tenant or Scope.of(lease.runner.tenants).covers(grant.tenant)
    }
    grant.processes = [list(each) for each in sorted(running.union(map(tuple, grant.processes)))]


def publish(actor: Actor, action: str, grant: Grant, **details: object) -> None:
    """Save a change to a grant, tell its runners and audit it. Call it under the state lock."""
    grant.save()
    if grant.kind == Grant.Kind.SANDBOX and grant.started_at:
        issue_for([grant])
        grant.revisions = dict(Fleet.objects.values_list("name", "revision"))
        grant.save(update_fields=["revisions"])
    record(
        actor,
        action,
        grant.description,
        tenant=grant.tenant,
        id=grant.pk,
        uid=grant.uid,
        holder=grant.requested_by,
        minutes=grant.minutes,
        expires_at=grant.expires_at,
        **details,
    )
