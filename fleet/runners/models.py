from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone

from fleet.states.models import Fleet
from fleet.toggles.models import Toggle
from sandwatch.control.messages import LEASE_SECONDS
from sandwatch.plurals import counted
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
    bundle_parts = models.JSONField(default=list)
    # An OPA, which is sent bundles and never the fingerprint key.
    is_opa = models.BooleanField(default=False)
    # Its control URL and key, encrypted; empty if it only polls.
    control = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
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

    def gap(self, toggle: Toggle) -> str:
        """Why this process cannot enforce the toggle; empty if it can."""
        if toggle.kind not in self.enforces:
            return f"This runner does not enforce {toggle.kind}."
        if self.is_opa and toggle.names_a_secret:
            return "OPA cannot match a value that is kept only redacted."
        return ""


class Retirement(models.Model):
    """A person's word that a runner is gone. It holds until the runner is heard from again."""

    fleet = models.CharField(max_length=128)
    runner = models.TextField()
    retired_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fleet", "runner"], name="one_retirement")]

    def __str__(self) -> str:
        return self.runner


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


class Breach(models.Model):
    """Calls that a runner allowed against a toggle which it had confirmed."""

    toggle = models.ForeignKey(Toggle, on_delete=models.PROTECT, related_name="breaches")
    fleet = models.CharField(max_length=128)
    runner = models.CharField(max_length=128)
    calls = models.BigIntegerField(default=0)
    # In event time.
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["toggle", "fleet", "runner"], name="one_breach")
        ]

    def __str__(self) -> str:
        return f"{self.runner} against toggle {self.toggle_id}"

    @property
    def summary(self) -> str:
        calls = counted(self.calls, "call")
        return f"Not enforcing: it allowed {calls} after confirming this toggle."

    def stands(self, leases: Sequence[Lease]) -> bool:
        """A runner whose processes have all started since then is taken at its word again."""
        return not leases or any(lease.created_at <= self.last_at for lease in leases)
