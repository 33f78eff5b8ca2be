import hashlib

import msgspec
from django.db import models
from django.utils import timezone

from fleet.bundles.models import Version, label_of
from fleet.grants.models import Grant
from fleet.reviews.models import ExceptionRecord
from fleet.states.models import Fleet, Mode


class DeployQuerySet(models.QuerySet["Deploy"]):
    def applied(self) -> "DeployQuerySet":
        """Newest first, in the order in which they took effect in any one fleet."""
        return self.filter(status=Deploy.Status.APPLIED).order_by("-revision")

    def void(self, why: str) -> None:
        waiting = self.filter(status=Deploy.Status.WAITING)
        waiting.update(status=Deploy.Status.VOID, closed_at=timezone.now(), close_reason=why)


class Deploy(models.Model):
    """A change of one fleet's version or mode, from the request on."""

    class Kind(models.TextChoices):
        DEPLOY = "deploy", "Deploy"
        PROMOTE = "promote", "Promotion"
        MODE = "mode", "Change of mode"
        ROLLBACK = "rollback", "Rollback"
        UNDO = "undo", "Undo"
        REDO = "redo", "Rollback undone"
        TAKE_BACK = "take_back", "Widening taken back"
        PROMPT = "prompt", "Prompt rollback"
        ADOPTED = "adopted", "Adopted from a runner"

    class Status(models.TextChoices):
        WAITING = "waiting", "Waiting for approval"
        # It is, or was, in the fleet's state. Its rollout says which runners have confirmed it.
        APPLIED = "applied", "Deployed"
        REJECTED = "rejected", "Rejected"
        WITHDRAWN = "withdrawn", "Withdrawn"
        VOID = "void", "Void"

    fleet = models.ForeignKey(Fleet, on_delete=models.PROTECT, related_name="deploys")
    kind = models.CharField(max_length=16, choices=Kind)
    status = models.CharField(max_length=16, choices=Status, default=Status.WAITING)
    # Null stands for no bundle, as before a fleet's first deploy.
    version = models.ForeignKey(
        Version, null=True, blank=True, on_delete=models.PROTECT, related_name="deploys"
    )
    mode = models.CharField(max_length=16, choices=Mode)
    # What it was compared with.
    base_version = models.ForeignKey(
        Version, null=True, blank=True, on_delete=models.PROTECT, related_name="+"
    )
    base_mode = models.CharField(max_length=16, choices=Mode)
    summary = models.TextField()
    # {"text", "widening", "patch"} for each change.
    changes = models.JSONField(default=list)
    widening = models.BooleanField()
    # It holds every tenant's data: read it through `recorded_replay`.
    replay_record = models.JSONField(null=True, blank=True)
    reason = models.TextField()
    alert_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    requested_by = models.CharField(max_length=140)
    requested_at = models.DateTimeField(default=timezone.now)
    applied_at = models.DateTimeField(null=True, blank=True)
    # The first of the fleet's states to hold it.
    revision = models.BigIntegerField(default=0)
    # Who rejected or withdrew it; when, and why, it stopped waiting without being applied.
    closed_by = models.CharField(max_length=140, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    close_reason = models.TextField(blank=True)
    # The later deploy that undid it, or took back what it widened.
    reverted_by = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.PROTECT, related_name="reverts"
    )
    # Set if it widened with no approver; `grant`, if it did so under break-glass.
    exception = models.OneToOneField(
        ExceptionRecord, null=True, blank=True, on_delete=models.PROTECT, related_name="deploy"
    )
    grant = models.ForeignKey(
        Grant, null=True, blank=True, on_delete=models.PROTECT, related_name="deploys"
    )

    objects = DeployQuerySet.as_manager()

    def __str__(self) -> str:
        return self.description

    @property
    def description(self) -> str:
        return f"{label_of(self.version) or 'No bundle'} in fleet {self.fleet_id}, {self.mode} mode"

    @property
    def replay_hash(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.replay_record, order="sorted")).hexdigest()

    @property
    def waiting(self) -> bool:
        return self.status == self.Status.WAITING

    @property
    def is_rollback(self) -> bool:
        """Undoing one of these would bring back what someone has judged harmful."""
        return self.kind not in (
            self.Kind.DEPLOY,
            self.Kind.PROMOTE,
            self.Kind.MODE,
            self.Kind.REDO,
        )

    @property
    def reopens(self) -> list[str]:
        return [change["text"] for change in self.changes if change["widening"]]

    @property
    def flagged(self) -> bool:
        """Made under break-glass, and neither ratified nor reverted by someone else."""
        if self.grant_id is None or self.exception is None:
            return False
        reverter = self.reverted_by.requested_by if self.reverted_by else self.requested_by
        ratified = self.exception.outcome == ExceptionRecord.Outcome.RATIFIED
        return not ratified and reverter == self.requested_by


class Approval(models.Model):
    """A second person's word for a deploy. The deploy holds the diff and replay that they saw."""

    deploy = models.OneToOneField(Deploy, on_delete=models.PROTECT, related_name="approval")
    approver = models.CharField(max_length=140)
    created_at = models.DateTimeField(default=timezone.now)
    reason = models.TextField()
    links = models.JSONField(default=list)
    # Of the content approved, and of the content that it was compared with; empty for no bundle.
    content_hash = models.CharField(max_length=64, blank=True)
    base_hash = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return f"{self.approver} on deploy {self.deploy_id}"
