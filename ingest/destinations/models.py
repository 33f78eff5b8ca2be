from django.db import models


class Destination(models.Model):
    """A registrable domain, or an address, as one tenant's sandboxes have tried it."""

    tenant = models.TextField(blank=True)
    domain = models.CharField(max_length=253, db_index=True)
    # In event time.
    first_seen_at = models.DateTimeField(db_index=True)
    last_seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "domain"], name="one_destination")]

    def __str__(self) -> str:
        return self.domain
