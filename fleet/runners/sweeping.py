"""Ending leases that nobody answers for, and forgetting runners that left long ago."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from fleet.runners.models import LEASE, Lease, Runner

KEEP_EPHEMERAL = timedelta(days=1)
KEEP_LONG_LIVED = timedelta(days=30)


def end_lapsed_leases() -> None:
    """A long-lived runner keeps its last leases until it returns or its token is revoked."""
    lapse = timezone.now() - LEASE
    ended = Lease.objects.filter(
        Q(runner__ephemeral=True)
        | Q(token__revoked_at__isnull=False)
        | Q(runner__in=Lease.objects.filter(renewed_at__gt=lapse).values("runner")),
        renewed_at__lte=lapse,
    )
    for lease in list(ended):
        with transaction.atomic():
            runner = Runner.objects.filter(pk=lease.runner_id, seen_at__lt=lease.renewed_at)
            runner.update(seen_at=lease.renewed_at)
            # It may have been renewed since it was read.
            Lease.objects.filter(pk=lease.pk, renewed_at__lte=lapse).delete()


def forget_departed() -> None:
    now = timezone.now()
    departed = Runner.objects.filter(
        Q(ephemeral=True, seen_at__lt=now - KEEP_EPHEMERAL) | Q(seen_at__lt=now - KEEP_LONG_LIVED),
        leases=None,
    )
    if departed.exists():
        departed.delete()
