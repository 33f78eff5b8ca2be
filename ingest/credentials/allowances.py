"""Bounds how fast the register grows, since a sandbox can print made-up secrets without end."""

from datetime import timedelta

from django.utils import timezone

from ingest.credentials.models import Allowance

MAX_NEW_PER_HOUR = 2000
_KEPT_FOR = timedelta(days=30)


class Allowances:
    def __init__(self) -> None:
        self._hour = timezone.now().replace(minute=0, second=0, microsecond=0)
        self._rows: dict[tuple[str, bool], Allowance] = {}

    def admit(self, sender: str, *, left: bool) -> bool:
        if (sender, left) not in self._rows:
            found, _ = Allowance.objects.get_or_create(sender=sender, hour=self._hour, left=left)
            self._rows[sender, left] = found
        row = self._rows[sender, left]
        if row.admitted >= MAX_NEW_PER_HOUR:
            row.refused += 1
            return False
        row.admitted += 1
        return True

    def save(self) -> None:
        if self._rows:
            Allowance.objects.bulk_update(self._rows.values(), ["admitted", "refused"])
            Allowance.objects.filter(hour__lt=self._hour - _KEPT_FOR).delete()
