from django.db import models
from django.utils import timezone


class ExceptionRecord(models.Model):
    """Something that one person widened alone. It is open until someone else reviews it."""

    class Kind(models.TextChoices):
        TOGGLE_LIFTED = "toggle_lifted", "A toggle was lifted"
        ROLLBACK = "rollback", "A rollback reopened something"
        DEPLOY_ALONE = "deploy_alone", "A deploy was made under break-glass"
        BREAK_GLASS = "break_glass", "Break-glass was used"
        AUTO_CONTAINMENT = "auto_containment", "A toggle was set automatically"
        DETECTOR_DISABLED = "detector_disabled", "A detector was switched off"
        RETENTION_SHORTENED = "retention_shortened", "Retention was shortened"

    class Outcome(models.TextChoices):
        RATIFIED = "ratified"
        OBJECTED = "objected"
        REVERTED = "reverted"

    kind = models.CharField(max_length=32, choices=Kind)
    # The id of the toggle, deploy or grant, or the name of the detector.
    subject = models.TextField()
    summary = models.TextField()
    tenant = models.CharField(max_length=256, blank=True)
    actor = models.CharField(max_length=140)
    # Others who cannot review it, such as the authors of what was deployed.
    involved = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)
    # A grant cannot be reviewed while it is still in use.
    reviewable_at = models.DateTimeField(default=timezone.now)
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    reviewed_by = models.CharField(max_length=140, blank=True)
    reviewed_at = models.DateTimeField(null=True, blank=True)
    note = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.summary

    @property
    def open(self) -> bool:
        return self.reviewed_at is None
