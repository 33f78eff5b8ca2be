from django.db import models


class KnownKey(models.Model):
    """Tells a key that this database was written with from any other, and gives nothing away."""

    name = models.CharField(max_length=32, primary_key=True)
    digest = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.name
