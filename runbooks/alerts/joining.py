"""Which open alert a new finding belongs to, so that one incident is one page."""

from datetime import timedelta

from runbooks.alerts.models import Alert, FindingRecord
from runbooks.notifications.models import Channel
from runbooks.silences.queries import is_silenced
from trust.people.models import User

# Findings further apart than this are separate incidents, whatever they share.
NEAR = timedelta(minutes=10)
# Sharing a tenant, a role or a runner is too common to mean anything.
_TELLING = ("session", "user", "tool", "domain")


def related_alert(new: FindingRecord) -> Alert | None:
    """Locked."""
    near = FindingRecord.objects.exclude(detector="").filter(
        open=True,
        fleet=new.fleet,
        # A silence would hide a finding that it does not cover.
        alert__silenced=is_silenced(new),
        last_seen_at__gte=new.first_seen_at - NEAR,
        first_seen_at__lte=new.last_seen_at + NEAR,
    )
    for old in near.select_related("alert"):
        if _are_related(old, new) and _may_share(old.alert, new):
            alerts = Alert.objects.select_for_update().filter(pk=old.alert_id, resolved_at=None)
            return alerts.first()
    return None


def _may_share(alert: Alert, new: FindingRecord) -> bool:
    """An alert that tells of more than one tenant is hidden from each tenant's own people."""
    if alert.tenant != new.tenant and any(
        map(_is_watched_apart, {alert.tenant, new.tenant} - {""})
    ):
        return False
    # A finding of no tenant is no bridge between two.
    return not (new.tenant and alert.findings.exclude(tenant__in=("", new.tenant)).exists())


def _is_watched_apart(tenant: str) -> bool:
    people = User.objects.filter(is_active=True).values_list("tenants", flat=True)
    channels = Channel.objects.values_list("tenants", flat=True)
    return any(tenant in (tenants or ()) for tenants in (*people, *channels))


def _are_related(old: FindingRecord, new: FindingRecord) -> bool:
    tenants = {each.traits.get("tenant") for each in (old, new)}
    if None not in tenants and len(tenants) > 1:
        return False
    if old.detector == new.detector and (old.adds or new.key.startswith(f"{old.key}:")):
        return old.signal != "runner_health"
    # A page about anything else would be lost in an alert whose one remedy is an undo.
    refused = [bool((each.cause or {}).get("refuses")) for each in (old, new)]
    if refused[0] != refused[1] and (new.adds or new.severity == Alert.Severity.PAGE):
        return False
    changes = [
        {k: v for k, v in (each.cause or {}).items() if k.endswith("_id") and v}
        for each in (old, new)
    ]
    # A single event is someone's own act, with its own remedy, whatever was deployed before it.
    if changes[0] and changes[0] == changes[1] and not (old.adds or new.adds):
        return True
    return any(name in old.traits and old.traits[name] == new.traits.get(name) for name in _TELLING)
