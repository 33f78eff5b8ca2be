from django.db import models


class ControlTerms(models.Model):
    """What people have said of one boundary. Where a field is empty, the boundary's own holds."""

    key = models.CharField(max_length=32, primary_key=True)
    # A person or a team.
    owner = models.TextField(blank=True)
    gate = models.TextField(blank=True)
    rollback = models.TextField(blank=True)
    exception_path = models.TextField(blank=True)
    evidence_days = models.PositiveSmallIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return self.key
