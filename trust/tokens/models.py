import hashlib
from datetime import timedelta
from typing import cast

from django.db import models
from django.utils import timezone

from trust.actors import Actor, ActorKind, Role, rights_of
from trust.people.models import User
from trust.scope import Scope

WARNING = timedelta(days=14)


def hash_secret(secret: str) -> str:
    """Our secrets are long and random, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Token(models.Model):
    class Kind(models.TextChoices):
        USER = "user"
        RUNNER = "runner"
        SHIPPER = "shipper"
        ENROLMENT = "enrolment"

    kind = models.CharField(max_length=16, choices=Kind)
    # The person, runner or shipper for whom it speaks, or how registered runners' names start.
    name = models.CharField(max_length=128, db_index=True)
    user = models.ForeignKey(User, null=True, blank=True, on_delete=models.PROTECT)
    fleet = models.CharField(max_length=128, blank=True)
    # Null stands for every tenant.
    tenants = models.JSONField(null=True, blank=True)
    # Holds a person's token to what these roles may do. Null stands for all of its owner's.
    roles = models.JSONField(null=True, blank=True)
    secret_hash = models.CharField(max_length=64, unique=True)
    # The token's first characters, by which a person tells it from the others.
    prefix = models.CharField(max_length=8)
    created_by = models.CharField(max_length=140)
    created_at = models.DateTimeField(default=timezone.now)
    # Null stands for never.
    expires_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True)
    # When a successor was minted. This one goes on until the overlap ends.
    rotated_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    # The enrolment token with which a runner got this one.
    registered_by = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.PROTECT, related_name="registered"
    )

    def __str__(self) -> str:
        return f"{self.kind} token {self.pk} of {self.name}"

    @property
    def state(self) -> str:
        """`active`, `expiring`, `rotated`, `expired` or `revoked`. The first three work."""
        now = timezone.now()
        if self.revoked_at:
            return "revoked"
        if self.expires_at and self.expires_at <= now:
            return "expired"
        if self.rotated_at:
            return "rotated"
        if self.expires_at and self.registered_by_id is None:
            # One that is short-lived on purpose is not warned of from its first moment.
            warning = min(WARNING, (self.expires_at - self.created_at) / 4)
            return "expiring" if self.expires_at - now <= warning else "active"
        return "active"

    @property
    def works(self) -> bool:
        return self.state not in ("revoked", "expired")

    @property
    def actor(self) -> Actor:
        scope = Scope.of(self.tenants)
        if self.user is None:
            return Actor(cast(ActorKind, self.kind), self.name, scope, fleet=self.fleet)
        owner = self.user.actor
        # A token never reaches further than its owner does today.
        if owner.scope.tenants is not None:
            scope = Scope.of(filter(scope.covers, owner.scope.tenants))
        roles = owner.roles
        if self.roles is not None:
            shared = rights_of(self.roles) & rights_of(owner.roles)
            held = {*map(Role, self.roles), *owner.roles, Role.VIEWER}
            roles = frozenset(role for role in held if rights_of([role]) <= shared)
        return Actor("user", owner.name, scope, roles, token_id=self.pk)
