from django.db import models
from django.utils import timezone

from runbooks.alerts.signals import SIGNALS


class Silence(models.Model):
    signal = models.CharField(max_length=32)
    # Each of these narrows it; empty stands for all.
    detector = models.CharField(max_length=140, blank=True)
    fleet = models.CharField(max_length=128, blank=True)
    tenant = models.TextField(blank=True)
    owner = models.CharField(max_length=140)
    reason = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    # Brought forward when someone ends it.
    expires_at = models.DateTimeField(db_index=True)
    ended_by = models.CharField(max_length=140, blank=True)

    def __str__(self) -> str:
        limits = {"from": self.detector, "for tenant": self.tenant, "in fleet": self.fleet}
        where = " ".join(f"{words} {name}" for words, name in limits.items() if name)
        return f"{SIGNALS.get(self.signal, self.signal)} {where or 'everywhere'}"

    @property
    def in_force(self) -> bool:
        return timezone.now() < self.expires_at
