import hashlib
from typing import cast

from django.db import models
from django.utils import timezone

from trust.actors import Actor, ActorKind
from trust.people.models import User
from trust.scope import Scope


def hash_secret(secret: str) -> str:
    """Our secrets are long and random, so a fast hash is as safe as a slow one."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Token(models.Model):
    class Kind(models.TextChoices):
        USER = "user"
        RUNNER = "runner"
        SHIPPER = "shipper"

    kind = models.CharField(max_length=16, choices=Kind)
    # The person, runner or shipper for whom the token speaks.
    name = models.CharField(max_length=128)
    user = models.ForeignKey(User, null=True, blank=True, on_delete=models.PROTECT)
    fleet = models.CharField(max_length=128, blank=True)
    # Null stands for every tenant.
    tenants = models.JSONField(null=True, blank=True)
    secret_hash = models.CharField(max_length=64, unique=True)
    # The token's first characters, by which a person tells it from the others.
    prefix = models.CharField(max_length=8)
    created_by = models.CharField(max_length=140)
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.kind} token {self.pk} of {self.name}"

    @property
    def actor(self) -> Actor:
        scope = Scope.of(self.tenants)
        if self.user is None:
            return Actor(cast(ActorKind, self.kind), self.name, scope, fleet=self.fleet)
        owner = self.user.actor
        # A token never reaches further than its owner does today.
        if owner.scope.tenants is not None:
            scope = Scope.of(filter(scope.covers, owner.scope.tenants))
        return Actor("user", owner.name, scope, owner.roles)
