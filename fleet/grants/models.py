import secrets
from datetime import datetime, timedelta
from enum import StrEnum

import msgspec
from django.db import models
from django.utils import timezone

from fleet.reviews.models import ExceptionRecord
from sandwatch.control import state

MAX_MINUTES = 240
# A request that nobody has answered by then speaks of a situation that has passed.
REQUEST_LIFETIME = timedelta(days=1)
# Two requests of one person that agree in these are the same request.
IDENTITY = ("kind", "fleet", "tenant", "user", "session", "tools", "hosts", "minutes")


class GrantStatus(StrEnum):
    WAITING = "waiting"
    # Turned down or withdrawn before it began.
    DECLINED = "declined"
    LAPSED = "lapsed"
    ACTIVE = "active"
    EXPIRED = "expired"
    REVOKED = "revoked"


def new_grant_uid() -> str:
    return f"g-{secrets.token_hex(6)}"


class Grant(models.Model):
    """A break-glass request and, once it has started, the grant. Its requester is its holder."""

    class Kind(models.TextChoices):
        SANDBOX = "sandbox", "Widen one user's or session's sandbox"
        DEPLOY = "deploy", "Deploy without an approver"

    # Its name in states and events. Row numbers are given out again after a restore.
    uid = models.CharField(max_length=64, unique=True, default=new_grant_uid)
    kind = models.CharField(max_length=16, choices=Kind)
    reason = models.TextField()
    minutes = models.PositiveIntegerField()
    # Empty stands for all.
    fleet = models.CharField(max_length=128, blank=True)
    tenant = models.CharField(max_length=256, blank=True)
    # For a sandbox: whose, as events name them, and what they gain.
    user = models.CharField(max_length=256, blank=True)
    session = models.CharField(max_length=256, blank=True)
    tools = models.JSONField(default=list)
    hosts = models.JSONField(default=list)
    alert_id = models.BigIntegerField(null=True, blank=True)
    requested_by = models.CharField(max_length=140)
    requested_at = models.DateTimeField(default=timezone.now)
    # Started by its holder, with no approver.
    emergency = models.BooleanField(default=False)
    approved_by = models.CharField(max_length=140, blank=True)
    approval_reason = models.TextField(blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_by = models.CharField(max_length=140, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    revoke_reason = models.TextField(blank=True)
    # By fleet: the revision that brought its start or, once it has ended, its end.
    revisions = models.JSONField(default=dict)
    # Its end is in the audit log, and it is in no fleet's current state.
    swept = models.BooleanField(default=False)
    # [fleet, runner, instance] of each process that held a lease while it was in force.
    processes = models.JSONField(default=list)
    # Opened when it starts.
    exception = models.OneToOneField(
        ExceptionRecord, null=True, blank=True, on_delete=models.PROTECT, related_name="grant"
    )

    def __str__(self) -> str:
        return self.description

    @property
    def status(self) -> GrantStatus:
        now = timezone.now()
        if self.expires_at is None:
            if self.revoked_at:
                return GrantStatus.DECLINED
            lapsed = now >= self.requested_at + REQUEST_LIFETIME
            return GrantStatus.LAPSED if lapsed else GrantStatus.WAITING
        if self.revoked_at:
            return GrantStatus.REVOKED
        return GrantStatus.ACTIVE if now < self.expires_at else GrantStatus.EXPIRED

    @property
    def live(self) -> bool:
        return self.status in (GrantStatus.WAITING, GrantStatus.ACTIVE)

    @property
    def ends_at(self) -> datetime | None:
        """None unless it has started."""
        return self.started_at and (self.revoked_at or self.expires_at)

    @property
    def open(self) -> bool:
        """It has started, and nobody has reviewed it yet."""
        return self.exception is not None and self.exception.open

    @property
    def for_runners(self) -> state.Grant:
        terms = ("user", "session", "tenant", "tools", "hosts", "expires_at")
        return msgspec.convert({"id": self.uid} | {n: getattr(self, n) for n in terms}, state.Grant)

    @property
    def description(self) -> str:
        """A grant is reconciled with these words in the audit log, so they must not change."""
        where = f"in fleet {self.fleet}" if self.fleet else "in every fleet"
        if self.kind == self.Kind.DEPLOY:
            return f"{self.requested_by} may deploy alone {where}"
        who = f"User {self.user}" if self.user else f"Session {self.session}"
        tenant = f" of tenant {self.tenant}" if self.tenant else ""
        return f"{who}{tenant} may use {', '.join([*self.tools, *self.hosts])} {where}"
