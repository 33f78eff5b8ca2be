from django.db import models


class Watch(models.Model):
    """How far detection has come in one fleet."""

    fleet = models.CharField(max_length=128, primary_key=True)
    judged_at = models.DateTimeField(null=True, blank=True)
    # Since when passes have followed each other without a break.
    awake_since = models.DateTimeField(null=True, blank=True)
    learnt_at = models.DateTimeField(null=True, blank=True)
    # The oldest event that has arrived late since then.
    changed_since = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.fleet


class MissedWindow(models.Model):
    """A window that has to be judged although it has passed."""

    fleet = models.CharField(max_length=128)
    end = models.DateTimeField()
    # Events that arrive while it is being judged move this, and so keep the row.
    reopened_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fleet", "end"], name="one_missed_window")]

    def __str__(self) -> str:
        return f"{self.fleet} until {self.end}"


class MetNeed(models.Model):
    """From when until when, in event time, a fleet's events have had what a detector needs."""

    fleet = models.CharField(max_length=128)
    need = models.CharField(max_length=200)
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fleet", "need"], name="one_met_need")]

    def __str__(self) -> str:
        return self.need


class Remembered(models.Model):
    """One value of one detector's memory."""

    # Of the fleet, the detector and the key.
    digest = models.CharField(max_length=32, primary_key=True)
    value = models.TextField()
    until = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest


class PendingFinding(models.Model):
    """Found while events were folded, and reported once that has committed."""

    # Pages sort first, and so pass a backlog of tickets.
    severity = models.CharField(max_length=8)
    body = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["severity", "id"], name="urgent_findings")]

    def __str__(self) -> str:
        return f"finding {self.pk}"


class Fault(models.Model):
    """The latest time that a detector failed."""

    fleet = models.CharField(max_length=128)
    detector = models.CharField(max_length=140)
    error = models.CharField(max_length=100)
    time = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["fleet", "detector"], name="one_fault")]

    def __str__(self) -> str:
        return self.error
