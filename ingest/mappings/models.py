from django.db import models


class FieldMapping(models.Model):
    name = models.CharField(max_length=64, unique=True)
    # As it was written, comments included.
    text = models.TextField()
    source = models.CharField(max_length=32)
    saved_by = models.CharField(max_length=140)
    saved_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
