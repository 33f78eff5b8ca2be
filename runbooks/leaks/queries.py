"""Which alerts and credentials belong together."""

from django.db.models import QuerySet

from ingest.credentials.models import Credential
from ingest.credentials.queries import list_credentials
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import list_alerts
from trust.actors import Actor


def credentials_of(actor: Actor, alert: Alert, *, left: bool | None = None) -> QuerySet[Credential]:
    return list_credentials(actor, left=left).filter(mentions__alert_id=alert.pk)


def alerts_of(actor: Actor, credential: Credential) -> QuerySet[Alert]:
    return list_alerts(actor).filter(pk__in=credential.mentions.values("alert_id"))
