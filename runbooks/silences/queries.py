from django.db.models import QuerySet
from django.utils import timezone

from runbooks.alerts.models import FindingRecord
from runbooks.silences.models import Silence
from trust.actors import Actor, Right


def list_silences(actor: Actor, *, in_force: bool = False) -> QuerySet[Silence]:
    """Newest first."""
    actor.require(Right.VIEW)
    silences = Silence.objects.filter(**actor.scope.lookup()).order_by("-id")
    return silences.filter(expires_at__gt=timezone.now()) if in_force else silences


def is_silenced(finding: FindingRecord) -> bool:
    covering = {f"{n}__in": ("", getattr(finding, n)) for n in ("detector", "fleet", "tenant")}
    in_force = Silence.objects.filter(signal=finding.signal, expires_at__gt=timezone.now())
    return in_force.filter(**covering).exists()
