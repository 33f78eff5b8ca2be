"""Opens, updates and resolves alerts as the register changes."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from ingest.credentials.entries import Entry
from ingest.credentials.locking import lock_register
from ingest.credentials.models import LIVE, Credential, Mention
from ingest.credentials.queries import list_credentials
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import UNRESOLVED
from runbooks.alerts.raising import report
from runbooks.leaks.findings import SIGNAL, describe
from runbooks.leaks.queries import credentials_of
from trust.actors import SYSTEM

# Credentials that arrive within this time have arrived together.
TOGETHER = timedelta(minutes=10)
# In that time: alerts for one tenant before its further credentials share one, and alerts in all
# before every tenant's do.
MAX_ALERTS_PER_TENANT = 3
MAX_ALERTS = 20

_GROUP = f"{SIGNAL}:group:"
_CREDENTIALS_PER_STEP = 500
_STEPS_PER_RUN = 10


def update_alerts() -> None:
    for _ in range(_STEPS_PER_RUN):
        if not Credential.objects.filter(changed=True).exists():
            return
        _step()


@transaction.atomic
def _step() -> None:
    lock_register()
    changed = list_credentials(SYSTEM).filter(changed=True).order_by("-urgent", "-newsworthy", "id")
    entries = {row.pk: Entry.of(row) for row in changed[:_CREDENTIALS_PER_STEP]}
    mentions = Mention.objects.filter(credential__in=list(entries))
    # All are locked now, because the audit log's lock has to come last.
    unresolved = Alert.objects.filter(signal=SIGNAL, detector="", status__in=UNRESOLVED)
    touched = unresolved.filter(pk__in=mentions.values("alert_id")) | _open_groups()
    alerts = {alert.pk: alert for alert in touched.select_for_update().order_by("id")}

    homeless = {pk for pk, entry in entries.items() if entry.credential.newsworthy}
    stale = set()
    for mention in mentions.filter(alert_id__in=list(alerts)):
        stale.add(mention.alert_id)
        if _stays(entries[mention.credential_id], mention, alerts[mention.alert_id]):
            homeless.discard(mention.credential_id)
        else:
            homeless.add(mention.credential_id)
    by_tenant = defaultdict(list)
    for pk, entry in entries.items():
        if pk in homeless and entry.credential.is_live:
            by_tenant[entry.sole_tenant].append(pk)
    for alert_id in sorted(stale):
        _refresh(alerts[alert_id])
    for tenant, members in by_tenant.items():
        _announce(tenant, members)
    Credential.objects.filter(pk__in=list(entries)).update(changed=False, newsworthy=False)


def _stays(entry: Entry, mention: Mention, alert: Alert) -> bool:
    """A tenant's alert may not tell of other tenants, so it widens or lets the credential go."""
    if alert.tenant in ("", entry.sole_tenant):
        return True
    if Mention.objects.filter(alert_id=alert.pk).count() > 1:
        mention.delete()
        return False
    alert.tenant = entry.sole_tenant
    alert.save()
    return True


def _announce(tenant: str, members: Sequence[int]) -> None:
    if _recent().count() >= MAX_ALERTS:
        tenant = ""
    if group := _open_groups().filter(tenant=tenant).first():
        _mention(group, members)
        _refresh(group)
    elif (
        _recent().filter(tenant=tenant).count() + len(members) > MAX_ALERTS_PER_TENANT
        or _recent().count() >= MAX_ALERTS
    ):
        _open(_GROUP, tenant, members)
    else:
        for member in members:
            _open(f"{SIGNAL}:", tenant, [member])


def _open(prefix: str, tenant: str, members: Sequence[int]) -> None:
    # Mentions, not keys, tie credentials to alerts: each exposure is an incident of its own.
    key = prefix + uuid.uuid4().hex
    report(describe(key, tenant, members))
    _mention(Alert.objects.get(key=key), members)


def _mention(alert: Alert, members: Sequence[int]) -> None:
    Mention.objects.bulk_create(Mention(credential_id=pk, alert_id=alert.pk) for pk in members)


def _refresh(alert: Alert) -> None:
    members = credentials_of(SYSTEM, alert)
    if not (live := members.filter(state__in=LIVE)).exists():
        _close(alert, members)
        return
    finding = describe(alert.key, alert.tenant, live)
    # `report` would keep the words of the largest finding, but these change as people rotate.
    words = {name: getattr(finding, name) for name in ("title", "culprit", "figures")}
    alert.findings.filter(key=alert.key).update(peak=finding.count, **words)
    report(finding)


def _close(alert: Alert, members: QuerySet[Credential]) -> None:
    if (
        alert.findings.count() > 1
    ):  # Whoever merged another alert into it decides when that is over.
        return
    rotated = members.filter(state=Credential.State.ROTATED).exists()
    resolution = Alert.Resolution.INCIDENT if rotated else Alert.Resolution.FALSE_POSITIVE
    last = members.latest("state_at")
    note = f"{last.state_by} marked {last} as {last.get_state_display().lower()}."
    resolve(SYSTEM, alert.pk, resolution=resolution, note=note)


def _recent() -> QuerySet[Alert]:
    return Alert.objects.filter(signal=SIGNAL, detector="", opened_at__gt=timezone.now() - TOGETHER)


def _open_groups() -> QuerySet[Alert]:
    return _recent().filter(key__startswith=_GROUP, status__in=UNRESOLVED)
