from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from fleet.states.models import Fleet
from fleet.toggles.models import Toggle
from sandwatch.control.messages import LEASE_SECONDS
from trust.tokens.models import Token

LEASE = timedelta(seconds=LEASE_SECONDS)


class Runner(models.Model):
    fleet = models.ForeignKey(Fleet, on_delete=models.PROTECT)
    name = models.CharField(max_length=128)
    # Those of its token. Null stands for every tenant.
    tenants = models.JSONField(null=True, blank=True)
    # Expected to vanish without a goodbye.
    ephemeral = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fleet", "name"], name="one_runner")]

    def __str__(self) -> str:
        return self.name

    def counted_leases(self, now: datetime) -> list["Lease"]:
        """The processes that answer for this runner; none if it has departed."""
        leases = list(self.leases.all())
        live = [lease for lease in leases if lease.is_live(now)]
        return live if live or self.ephemeral else leases


class Lease(models.Model):
    """One process of a runner. Each confirms for itself, as each decides its own calls."""

    runner = models.ForeignKey(Runner, on_delete=models.CASCADE, related_name="leases")
    instance = models.CharField(max_length=64)
    token = models.ForeignKey(Token, on_delete=models.PROTECT)
    enforces = models.JSONField(default=list)
    # Its control URL and key, encrypted; empty if it only polls.
    control = models.TextField(blank=True)
    renewed_at = models.DateTimeField(default=timezone.now)
    # The highest that it has applied in full; 0 if none.
    confirmed_revision = models.BigIntegerField(default=0)
    # A higher one that it could not apply; 0 if none.
    failed_revision = models.BigIntegerField(default=0)
    error = models.TextField(blank=True)
    reported_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["runner", "instance"], name="one_lease")]

    def __str__(self) -> str:
        return f"lease {self.instance}"

    def is_live(self, now: datetime) -> bool:
        return now < self.renewed_at + LEASE


class Receipt(models.Model):
    """A runner's word that a toggle, or its lift, took effect. It outlives the runner's row."""

    toggle = models.ForeignKey(Toggle, on_delete=models.PROTECT, related_name="receipts")
    lift = models.BooleanField()
    fleet = models.CharField(max_length=128)
    runner = models.CharField(max_length=128)
    # Set only beside a cut, so that processes which cut nothing share one row.
    instance = models.CharField(max_length=64, blank=True)
    cut = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["toggle", "lift", "fleet", "runner", "instance"], name="one_receipt"
            )
        ]

    def __str__(self) -> str:
        return f"{self.runner} on toggle {self.toggle_id}"
