"""The control database's record of what has been folded."""

from django.db import models


class FoldLock(models.Model):
    """One row, locked by whoever folds, so that folders need no locks of their own."""

    def __str__(self) -> str:
        return "fold lock"


class FoldedBatch(models.Model):
    id = models.CharField(primary_key=True, max_length=64)
    folded_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.id
