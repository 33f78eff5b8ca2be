from django.db import models


class KnownKey(models.Model):
    """Tells a key that this database was written with from any other, and gives nothing away."""

    name = models.CharField(max_length=32, primary_key=True)
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.name


class Node(models.Model):
    """What one `sandwatch web`, `worker` or `beat` last said of itself."""

    class Role(models.TextChoices):
        WEB = "web"
        WORKER = "worker"
        BEAT = "beat"

    # Its host and process id.
    name = models.TextField()
    role = models.CharField(max_length=8, choices=Role)
    heard_at = models.DateTimeField(help_text="By the database's clock.")
    clock_offset = models.FloatField(help_text="Seconds by which it is ahead of the database.")
    last_detection = models.FloatField(default=0, help_text="In Unix seconds.")
    deliveries = models.JSONField(default=dict, help_text="Attempts since it started, by outcome.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "role"], name="one_node")]

    def __str__(self) -> str:
        return f"{self.role} on {self.name}"


class Pulse(models.Model):
    """One row: when any worker last had a message from beat, and when one last listened."""

    heard_at = models.DateTimeField()
    listened_at = models.DateTimeField()

    def __str__(self) -> str:
        return "pulse"
