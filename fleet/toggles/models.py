import hashlib
import uuid
from datetime import datetime
from typing import Any

import msgspec
from django.db import models
from django.utils import timezone

from fleet.toggles import kinds
from sandwatch.control.state import Restriction
from sandwatch.redaction.markers import MARKER

ARGUMENTS = ("target", "roles", "limit", "session", "user")
SCOPES = ("fleet", "tenant", "runner")
# Two toggles that agree in these are the same toggle.
IDENTITY = ("kind", *ARGUMENTS, *SCOPES)


def new_uid() -> str:
    return uuid.uuid4().hex


class Toggle(models.Model):
    Kind = kinds.Kind

    # Its name in states. Row numbers are given out again after a restore.
    uid = models.CharField(max_length=64, unique=True, default=new_uid)
    kind = models.CharField(max_length=32, choices=kinds.Kind)
    # Its kind says which of these five it takes.
    target = models.TextField(blank=True)
    roles = models.JSONField(default=list, blank=True)
    limit = models.BigIntegerField(null=True, blank=True)
    session = models.TextField(blank=True)
    user = models.TextField(blank=True)
    reason = models.TextField()
    # Each of these three narrows the toggle; empty stands for all, those yet to come included.
    fleet = models.CharField(max_length=128, blank=True)
    tenant = models.TextField(blank=True)
    runner = models.CharField(max_length=128, blank=True)
    # Stands for IDENTITY in the index, which could hold neither nulls nor long values.
    digest = models.CharField(max_length=64, editable=False)
    alert_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    created_by = models.CharField(max_length=140)
    created_at = models.DateTimeField(default=timezone.now)
    # For a user's or a tenant's sessions: those that began later are spared.
    started_before = models.DateTimeField(null=True, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    # Also set when it ends in another way: by expiry, replacement or a rotation's result.
    lifted_by = models.CharField(max_length=140, blank=True)
    lifted_at = models.DateTimeField(null=True, blank=True)
    lift_reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["digest"], condition=models.Q(lifted_at=None), name="one_toggle_in_force"
            )
        ]

    def __str__(self) -> str:
        return self.description

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.digest = self.identity_digest()
        super().save(*args, **kwargs)

    def identity_digest(self) -> str:
        values = [getattr(self, name) for name in IDENTITY]
        return hashlib.sha256(msgspec.json.encode(values)).hexdigest()

    @property
    def spec(self) -> kinds.KindSpec:
        return kinds.KINDS[self.kind]

    @property
    def reaches_runners(self) -> bool:
        return self.spec.reaches_runners

    @property
    def names_a_secret(self) -> bool:
        values = (self.target, self.session, self.user, self.tenant, *self.roles)
        return any(MARKER.search(value.encode()) for value in values)

    @property
    def lifted(self) -> bool:
        return self.lifted_at is not None

    @property
    def in_force(self) -> bool:
        """Runners end a toggle at its expiry, a moment before the sweep marks it lifted."""
        return not self.lifted and (self.expires_at is None or timezone.now() < self.expires_at)

    @property
    def changed_at(self) -> datetime:
        return self.lifted_at or self.created_at

    @property
    def description(self) -> str:
        limits = {"for tenant": self.tenant, "on runner": self.runner, "in fleet": self.fleet}
        where = " ".join(f"{words} {name}" for words, name in limits.items() if name)
        return f"{self.spec.words(self)} {where or 'everywhere'}"

    @property
    def restriction(self) -> Restriction:
        terms = {name: getattr(self, name) for name in IDENTITY} | {"roles": tuple(self.roles)}
        return Restriction(
            id=self.uid, started_before=self.started_before, expires_at=self.expires_at, **terms
        )


class Rotation(models.Model):
    """The call to the operator's hook that a `rotate_credential` toggle asks for."""

    class Status(models.TextChoices):
        PENDING = "pending"
        REVOKED = "revoked"
        FAILED = "failed"
        CANCELLED = "cancelled"

    toggle = models.OneToOneField(Toggle, on_delete=models.PROTECT, related_name="rotation")
    # The exact text that is sent, the same on every attempt.
    body = models.TextField()
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    # Null once there is a result.
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now, db_index=True)
    # What the hook said, or why the latest attempt failed.
    detail = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"rotation for toggle {self.toggle_id}"
