"""Which records a pack holds. Every table is drawn from here, and so keeps to the tenant."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from django.db.models import Q, QuerySet

from evidence.packs.changes import WITHHELD, Change, list_changes
from evidence.packs.models import Pack
from evidence.packs.queries import foreign_fleets, scope_of
from fleet.bundles.models import Version
from fleet.deploys.models import Deploy
from fleet.grants.models import Grant
from fleet.toggles.models import Toggle
from ingest.store.interface import Filter
from runbooks.alerts.models import Alert
from trust.actors import Actor, Role
from trust.scope import Scope

# A runner's clock may be behind, and one that missed a revocation goes on using the grant.
_BEFORE_GRANT, _AFTER_GRANT = timedelta(hours=1), timedelta(hours=5)
_EVER = (datetime(1970, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC))


class Selection:
    def __init__(self, pack: Pack, began: datetime) -> None:
        """Events that arrive after the export `began` are no part of it."""
        self.began = began
        self.pack, self.start, self.end, self.tenant = pack, pack.start, pack.end, pack.tenant
        self.scope = scope_of(pack.tenant)
        self.reader = Actor("user", pack.requested_by, self.scope, frozenset([Role.AUDITOR]))
        self.is_period = pack.kind == Pack.Kind.PERIOD
        self.alerts = self._alerts()
        self.changes = self._changes()
        # Audit entries that bear on what is held, besides a period's own. Tables add to it.
        self.cited = {entry for change in self.changes for entry in change.audit_entries}
        own = self.scope.lookup()
        self.deploys = self._deploys()
        toggles, grants = self._ids("toggle"), self._ids("grant")
        if self.is_period:
            toggles |= Q(created_at__lt=self.end) & ~Q(lifted_at__lt=self.start)
            grants |= Q(started_at__lt=self.end, expires_at__gte=self.start)
        else:
            grants |= Q(pk__in=self.deploys.values("grant"))
        self.toggles = Toggle.objects.filter(toggles, **own).order_by("id")
        self.grants = Grant.objects.filter(grants, **own).order_by("id")
        used = Q(pk__in=self.deploys.values("version")) | Q(
            pk__in=self.deploys.values("base_version")
        )
        written = self.during("created_at") if self.is_period and not self.tenant else Q(pk=0)
        self.versions = Version.objects.filter(used | written).order_by("id")

    def during(self, column: str) -> Q:
        return Q(**{f"{column}__gte": self.start, f"{column}__lt": self.end})

    def words(self, text: str) -> str:
        """What people wrote about the whole install."""
        return WITHHELD if self.tenant and text else text

    def under_grants(self) -> Filter:
        started = [grant for grant in self.grants if grant.started_at and grant.expires_at]
        times = [time for g in started for time in (g.started_at, g.expires_at) if time]
        first, last = min(times, default=self.start), max(times, default=self.start)
        uids = [grant.uid for grant in started]
        return Filter(first - _BEFORE_GRANT, last + _AFTER_GRANT, {"grant": uids})

    def events(self) -> tuple[Scope, Filter]:
        if self.is_period:
            return self.scope, Filter(self.start, self.end)
        if self.pack.kind != Pack.Kind.INCIDENT:
            return self.scope, self.under_grants()
        alert = self.alerts.get(merged_into=None)
        fleets = {"fleet": [alert.fleet]} if alert.fleet else {}
        return scope_of(self.tenant or alert.tenant), Filter(self.start, self.end, fleets)

    def _alerts(self) -> QuerySet[Alert]:
        alerts = Alert.objects.filter(**self.scope.lookup()).order_by("id")
        if self.is_period:
            began = Q(opened_at__lt=self.end) | Q(first_seen_at__lt=self.end)
            return alerts.filter(began).exclude(resolved_at__lt=self.start)
        named = _numbers("alert", self.pack.references)
        for model, kind in ((Deploy, "deploy"), (Toggle, "toggle"), (Grant, "grant")):
            picked = model.objects.filter(pk__in=_numbers(kind, self.pack.references))
            named += filter(None, picked.values_list("alert_id", flat=True))
        return alerts.filter(Q(pk__in=named) | Q(merged_into__in=named))

    def _changes(self) -> list[Change]:
        if self.pack.kind in (Pack.Kind.PERIOD, Pack.Kind.SAMPLE):
            changes = list_changes(self.reader, self.start, self.end, self.tenant)
            return [c for c in changes if self.is_period or c.reference in self.pack.references]
        wanted = set(self._related())
        changes = list_changes(self.reader, *_EVER, self.tenant)
        changes = [change for change in changes if change.reference in wanted]
        for number, change in enumerate(changes, 1):
            change.number = number
        return changes

    def _related(self) -> Iterable[str]:
        yield from self.pack.references
        if self.pack.kind == Pack.Kind.GRANT:
            alone = Deploy.objects.filter(grant__in=_numbers("grant", self.pack.references))
            yield from (f"deploy-{deploy.pk}" for deploy in alone)
            return
        for model, kind in ((Deploy, "deploy"), (Toggle, "toggle"), (Grant, "grant")):
            answers = model.objects.filter(alert_id__in=self.alerts.values("pk"))
            yield from (f"{kind}-{number}" for number in answers.values_list("pk", flat=True))
            yield from (f"{kind}-{(alert.cause or {}).get(f'{kind}_id')}" for alert in self.alerts)

    def _deploys(self) -> QuerySet[Deploy]:
        """With, for a period or an incident, each fleet's deploy in force as it began."""
        wanted = self._ids("deploy")
        if self.pack.kind in (Pack.Kind.PERIOD, Pack.Kind.INCIDENT):
            earlier = Deploy.objects.filter(applied_at__lt=self.start).order_by("revision")
            wanted |= Q(pk__in=dict(earlier.values_list("fleet", "pk")).values())
        related = ("version", "base_version", "approval")
        deploys = Deploy.objects.filter(wanted).exclude(fleet__in=foreign_fleets(self.tenant))
        return deploys.select_related(*related).order_by("id")

    def _ids(self, kind: str) -> Q:
        return Q(pk__in=_numbers(kind, (change.reference for change in self.changes)))


def _numbers(kind: str, references: Iterable[str]) -> list[int]:
    parts = (reference.partition("-") for reference in references)
    return [int(number) for name, _, number in parts if name == kind and number.isdecimal()]
