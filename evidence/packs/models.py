import secrets
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone

# For which a finished pack can be downloaded.
LIFETIME = timedelta(days=7)


def new_uid() -> str:
    return secrets.token_hex(16)


def packs_folder() -> Path:
    return Path(settings.DATA_DIR) / "packs"


class Pack(models.Model):
    """A request for a pack, and how far it has come."""

    class Kind(models.TextChoices):
        PERIOD = "period"
        INCIDENT = "incident"
        GRANT = "grant"
        SAMPLE = "sample"

    class Status(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        READY = "ready"
        # By `sandwatch export`, to a file that the server does not keep.
        WRITTEN = "written"
        FAILED = "failed"
        EXPIRED = "expired"

    # Its file's name. Row numbers are given out again after a restore.
    uid = models.CharField(max_length=32, default=new_uid)
    kind = models.CharField(max_length=16, choices=Kind)
    title = models.TextField()
    tenant = models.TextField(blank=True, help_text="Empty for the whole install.")
    start = models.DateTimeField()
    end = models.DateTimeField()
    references = models.JSONField(default=list, help_text="Such as `alert-7` or `deploy-12`.")
    events = models.BooleanField(default=False)
    requested_by = models.CharField(max_length=140)
    requested_at = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING, db_index=True)
    stage = models.CharField(max_length=64, blank=True)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    # A worker that takes it on raises this, as its claim.
    attempts = models.PositiveIntegerField(default=0)
    heard_at = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True)
    size = models.BigIntegerField(default=0, help_text="In bytes.")
    sha256 = models.CharField(max_length=64, blank=True)
    gaps = models.JSONField(default=dict, help_text="How many it states, by kind.")

    def __str__(self) -> str:
        return self.title

    @property
    def file(self) -> Path:
        return packs_folder() / f"{self.uid}.zip"

    @property
    def filename(self) -> str:
        return f"sandwatch-pack-{self.pk}.zip"

    @property
    def is_unfinished(self) -> bool:
        return self.status in (self.Status.WAITING, self.Status.RUNNING)


class PackPart(models.Model):
    """A piece of a finished pack, where nodes share a database and no disk."""

    pack = models.ForeignKey(Pack, models.CASCADE, related_name="parts")
    # A builder that was taken for dead may still be writing parts of its own.
    attempt = models.PositiveIntegerField()
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["pack", "attempt", "number"], name="one_pack_part")
        ]

    def __str__(self) -> str:
        return f"Part {self.number} of pack {self.pack_id}"
