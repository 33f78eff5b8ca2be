import hashlib
from calendar import day_name

import msgspec
from django.db import models
from django.utils import timezone

from evidence.reviews.format import Figures, Gate
from fleet.deploys.models import Deploy
from ingest.detectors.findings import Span


class Schedule(models.Model):
    """When reviews are prepared. One row, which is absent until someone changes a default."""

    weekday = models.PositiveSmallIntegerField(
        default=0, help_text="When weeks begin; 0 is Monday."
    )
    zone = models.CharField(max_length=64, default="UTC")
    release_hours = models.PositiveSmallIntegerField(
        default=24, help_text="How long before and after a release are compared."
    )

    def __str__(self) -> str:
        return f"each {day_name[self.weekday]}, {self.zone}"


class Review(models.Model):
    class Kind(models.TextChoices):
        WEEKLY = "weekly", "Weekly"
        RELEASE = "release", "Release"
        ON_DEMAND = "on_demand", "On demand"

    kind = models.CharField(max_length=16, choices=Kind)
    title = models.TextField()
    # Empty stands for all.
    tenant = models.TextField(blank=True)
    fleet = models.CharField(max_length=128, blank=True)
    zone = models.CharField(max_length=64)
    start = models.DateTimeField()
    end = models.DateTimeField()
    previous_start = models.DateTimeField()
    previous_end = models.DateTimeField()
    deploy = models.OneToOneField(
        Deploy, null=True, blank=True, on_delete=models.PROTECT, related_name="+"
    )
    created_by = models.CharField(max_length=140)
    created_at = models.DateTimeField(default=timezone.now)
    # When it is next to be counted. A worker that takes it on moves this, as its claim.
    due_at = models.DateTimeField(null=True, blank=True, default=timezone.now, db_index=True)
    # Why the last count failed.
    error = models.TextField(blank=True)
    figures_json = models.TextField(blank=True)
    gate_json = models.TextField(blank=True)
    signed_by = models.CharField(max_length=140, blank=True)
    signed_at = models.DateTimeField(null=True, blank=True)
    # From sign-off on, the exact JSON of its `Record`, whose SHA-256 is in the audit log.
    frozen = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["start"], condition=models.Q(kind="weekly"), name="one_review_a_week"
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def path(self) -> str:
        return f"/reviews/{self.pk}"

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def status(self) -> str:
        return "signed" if self.signed_at else "counting" if self.due_at else "draft"

    @property
    def figures(self) -> Figures | None:
        """None until it is first counted."""
        return msgspec.json.decode(self.figures_json or "null", type=Figures | None)

    @property
    def gate(self) -> Gate | None:
        return msgspec.json.decode(self.gate_json or "null", type=Gate | None)

    @property
    def sha256(self) -> str:
        """Of the frozen record; empty before sign-off."""
        return self.frozen and hashlib.sha256(self.frozen.encode()).hexdigest()


class ReviewNote(models.Model):
    review = models.ForeignKey(Review, on_delete=models.PROTECT, related_name="notes")
    author = models.CharField(max_length=140)
    created_at = models.DateTimeField(default=timezone.now)
    text = models.TextField()

    def __str__(self) -> str:
        return self.text


class ActionItem(models.Model):
    """It appears in each later review of the same tenant until it is closed."""

    review = models.ForeignKey(Review, on_delete=models.PROTECT, related_name="items")
    tenant = models.TextField(blank=True)
    text = models.TextField()
    owner = models.CharField(max_length=140)
    due = models.DateField(null=True, blank=True)
    created_by = models.CharField(max_length=140)
    created_at = models.DateTimeField(default=timezone.now)
    closed_by = models.CharField(max_length=140, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.text
