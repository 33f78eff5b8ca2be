import uuid
from datetime import datetime

from django.db import models
from django.utils import timezone

from sandwatch.control.state import DISABLE_TOOL, Restriction

# Two toggles that agree in these are the same toggle.
IDENTITY = ("kind", "target", "fleet", "tenant", "runner")


def new_uid() -> str:
    return uuid.uuid4().hex


class Toggle(models.Model):
    class Kind(models.TextChoices):
        DISABLE_TOOL = DISABLE_TOOL, "Disable a tool"

    # Its name in states. Row numbers are given out again after a restore.
    uid = models.CharField(max_length=64, unique=True, default=new_uid)
    kind = models.CharField(max_length=32, choices=Kind)
    target = models.CharField(max_length=256)
    reason = models.TextField()
    # Each of these three narrows the toggle; empty stands for all, those yet to come included.
    fleet = models.CharField(max_length=128, blank=True)
    tenant = models.CharField(max_length=256, blank=True)
    runner = models.CharField(max_length=128, blank=True)
    alert_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    created_by = models.CharField(max_length=140)
    created_at = models.DateTimeField(default=timezone.now)
    lifted_by = models.CharField(max_length=140, blank=True)
    lifted_at = models.DateTimeField(null=True, blank=True)
    lift_reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=IDENTITY, condition=models.Q(lifted_at=None), name="one_toggle_in_force"
            )
        ]

    def __str__(self) -> str:
        return self.description

    @property
    def in_force(self) -> bool:
        return self.lifted_at is None

    @property
    def changed_at(self) -> datetime:
        return self.lifted_at or self.created_at

    @property
    def description(self) -> str:
        limits = {"for tenant": self.tenant, "on runner": self.runner, "in fleet": self.fleet}
        where = " ".join(f"{words} {name}" for words, name in limits.items() if name)
        return f"Disable {self.target} {where or 'everywhere'}"

    @property
    def identity(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in IDENTITY}

    @property
    def restriction(self) -> Restriction:
        return Restriction(id=self.uid, **self.identity)
