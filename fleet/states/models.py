from django.db import models
from django.utils import timezone

from fleet.bundles.models import Version
from fleet.toggles.models import Toggle


class Mode(models.TextChoices):
    # Toggles are enforced; what the bundle would deny is only recorded.
    OBSERVE = "observe"
    ENFORCE = "enforce"


class IssuingLock(models.Model):
    """One row, locked by whoever changes any fleet's state.

    A lock on each fleet would not do: a toggle for everything must also reach the fleet that is
    being created at that moment.
    """

    def __str__(self) -> str:
        return "the lock on desired states"


class Fleet(models.Model):
    """A named group of runners, with its current state. It appears when the first one enrols."""

    name = models.CharField(max_length=128, primary_key=True)
    # What its latest deploy put in force.
    version = models.ForeignKey(
        Version, null=True, blank=True, on_delete=models.PROTECT, related_name="fleets"
    )
    mode = models.CharField(max_length=16, choices=Mode, default=Mode.OBSERVE)
    revision = models.BigIntegerField(default=0)
    hash = models.CharField(max_length=64)
    # The JSON that runners are sent.
    signed = models.TextField()
    # The latest revision that some web process has taken on itself to push.
    pushed_revision = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.name


class KnownState(models.Model):
    """Kept for good, so that an old state is never taken for a lost one."""

    hash = models.CharField(max_length=64, primary_key=True)
    fleet = models.ForeignKey(Fleet, on_delete=models.PROTECT)
    revision = models.BigIntegerField()
    # Learned from a runner. It is no part of this database's history, so it confirms nothing.
    adopted = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.fleet_id}@{self.revision}"


class Placement(models.Model):
    """A toggle is in a fleet's states from `set_revision` up to, but not in, `lift_revision`."""

    toggle = models.ForeignKey(Toggle, on_delete=models.PROTECT, related_name="placements")
    fleet = models.ForeignKey(Fleet, on_delete=models.PROTECT, related_name="placements")
    set_revision = models.BigIntegerField()
    lift_revision = models.BigIntegerField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["toggle", "fleet"], name="one_placement")]

    def __str__(self) -> str:
        return f"toggle {self.toggle_id} in {self.fleet_id}"
