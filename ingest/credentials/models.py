from datetime import UTC, datetime

from django.db import models
from django.utils import timezone

# No sighting is dated earlier.
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Credential(models.Model):
    """What is the same for every tenant. Where it was seen is in its sightings."""

    class State(models.TextChoices):
        EXPOSED = "exposed", "Exposed"
        ROTATING = "rotating", "Rotating"
        ROTATED = "rotated", "Rotated"
        FALSE_POSITIVE = "false_positive", "False positive"
        # Named in advance.
        UNSEEN = "unseen", "Never seen"

    fingerprint = models.CharField(max_length=16, unique=True)
    kind = models.CharField(max_length=48, blank=True)
    name = models.TextField(blank=True)

    state = models.CharField(max_length=16, choices=State, default=State.UNSEEN, db_index=True)
    state_at = models.DateTimeField(default=timezone.now)
    state_by = models.CharField(max_length=140, blank=True)
    state_note = models.TextField(blank=True)
    # The tenants for which whoever set the state could speak; null for all.
    state_tenants = models.JSONField(null=True, blank=True)

    # It has been seen after a rotation.
    reopened = models.BooleanField(default=False)
    # It left during this exposure, and lately enough to wake someone.
    urgent = models.BooleanField(default=False)
    # Its alert has yet to catch up with it.
    changed = models.BooleanField(default=False)
    # The change is worth a new alert, if none is open.
    newsworthy = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=models.Q(changed=True), name="credential_changed")
        ]

    def __str__(self) -> str:
        return self.fingerprint

    @property
    def is_live(self) -> bool:
        return self.state in LIVE

    def enter(self, state: str, by: str, note: str = "", tenants: list[str] | None = None) -> None:
        self.newsworthy = state in LIVE and (self.newsworthy or not self.is_live)
        self.state, self.state_at, self.changed = state, timezone.now(), True
        self.state_by, self.state_note, self.state_tenants = by, note, tenants


# The states of a leaked credential that may still work.
LIVE = (Credential.State.EXPOSED, Credential.State.ROTATING)


class Sighting(models.Model):
    """All that one tenant's events say of one credential."""

    # Each keeps the first few values seen; the events hold the rest.
    LISTS = ("locators", "sessions", "runners", "destinations")
    MAX_LISTED = 20

    credential = models.ForeignKey(Credential, on_delete=models.CASCADE, related_name="sightings")
    tenant = models.TextField(blank=True)
    events = models.BigIntegerField(default=0)
    # In event time.
    first_seen_at = models.DateTimeField()
    last_seen_at = models.DateTimeField()
    # Whether it was in traffic that was allowed to leave, for these `destinations`.
    left = models.BooleanField(default=False)
    destinations = models.JSONField(default=list)
    locators = models.JSONField(default=list)
    sessions = models.JSONField(default=list)
    runners = models.JSONField(default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["credential", "tenant"], name="one_sighting_per_tenant")
        ]

    def __str__(self) -> str:
        return self.tenant

    def absorb(self, other: "Sighting") -> None:
        self.events += other.events
        self.first_seen_at = min(self.first_seen_at, other.first_seen_at)
        self.last_seen_at = max(self.last_seen_at, other.last_seen_at)
        self.left |= other.left
        for name in self.LISTS:
            values = dict.fromkeys(filter(None, [*getattr(self, name), *getattr(other, name)]))
            setattr(self, name, list(values)[: self.MAX_LISTED])


class Mention(models.Model):
    """Says that an alert is about a credential."""

    credential = models.ForeignKey(Credential, on_delete=models.CASCADE, related_name="mentions")
    alert_id = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"alert {self.alert_id}"


class Allowance(models.Model):
    """What one sender added to the register in one hour."""

    sender = models.TextField()
    hour = models.DateTimeField(db_index=True)
    # Credentials that left are counted apart, so that a flood of others cannot crowd them out.
    left = models.BooleanField()
    admitted = models.IntegerField(default=0)
    refused = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.sender


class FoldedRevision(models.Model):
    """A step of a rescan whose findings are in the register."""

    id = models.CharField(primary_key=True, max_length=64)

    def __str__(self) -> str:
        return self.id
