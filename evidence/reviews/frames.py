"""What a review measures: one period of one tenant and fleet, or of all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC
from functools import cached_property
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from django.db.models import Q, QuerySet

from evidence.probes import Probe
from ingest.detectors.findings import Span
from ingest.queries import aggregate_events, page_events
from ingest.store.cuts import BASE_FIELDS
from ingest.store.interface import Filter, Group, Totals, total
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import list_alerts
from runbooks.detection.coverage import Coverage, coverage
from runbooks.tuning.queries import list_detectors
from sandwatch.events import StoredEvent
from trust.actors import SYSTEM, Actor
from trust.scope import Scope

NOT_DENIED = ("allow", "")
_PAGE_SIZE = 1000

Key = tuple[str, ...]


@dataclass(frozen=True)
class Frame:
    span: Span
    zone: ZoneInfo
    tenant: str
    fleet: str
    _read: dict[str, dict[Key, Totals]] = field(default_factory=dict, init=False, compare=False)

    @property
    def actor(self) -> Actor:
        """Held to the review's tenant, whoever asked for the review."""
        return replace(SYSTEM, scope=Scope.of([self.tenant] if self.tenant else None))

    @property
    def in_fleet(self) -> Q:
        """For rows whose empty `fleet` stands for all."""
        return Q(fleet__in=("", self.fleet)) if self.fleet else Q()

    def by(self, *fields: str, **equals: Sequence[str]) -> dict[Key, Totals]:
        if (asked := repr((fields, equals))) not in self._read:
            # Any filter on a field, even an empty one, makes the store count each of its values.
            exact: dict[str, Key] = {name: () for name in fields if name not in BASE_FIELDS}
            where = replace(self._where(**equals), excludes=exact)
            groups = aggregate_events(self.actor, where, group_by=fields)
            self._read[asked] = {group.key: group.totals for group in groups}
        return self._read[asked]

    def totals(self, **equals: Sequence[str]) -> Totals:
        """By type, decision and redaction, all from one read."""
        fields = ("type", "decision", "redaction")
        return total(
            Group(key, None, totals)
            for key, totals in self.by(*fields).items()
            if all(key[fields.index(name)] in values for name, values in equals.items())
        )

    def events(self, kind: str) -> Iterator[StoredEvent]:
        """Of one type, newest first."""
        cursor, more = None, bool(self.totals(type=[kind]).events)
        while more:
            page = page_events(
                self.actor, self._where(type=[kind]), limit=_PAGE_SIZE, cursor=cursor
            )
            yield from page.events
            cursor, more = page.next_cursor, page.next_cursor is not None

    @property
    def silence(self) -> str:
        """Why nothing can be counted; empty if events came."""
        return "" if self.totals().events else "no events"

    @property
    def alerts(self) -> QuerySet[Alert]:
        """Opened in the period. One that was merged counts in the alert that took it in."""
        opened = Q(opened_at__gte=self.span.start, opened_at__lt=self.span.end)
        return list_alerts(self.actor).filter(opened, self.in_fleet, merged_into=None)

    @cached_property
    def coverage(self) -> list[Coverage]:
        known = {tuned.detector.name for tuned in list_detectors(self.actor)}
        fleets = {fleet for (fleet,) in self.by("fleet")}
        found = coverage(self.actor, self.span)
        return [each for each in found if each.detector in known and each.fleet in fleets]

    @cached_property
    def probe_results(self) -> Counter[str]:
        return Counter(Probe.of(event).result for event in self.events("probe"))

    def path(self, page: str = "/events", **equals: str | Sequence[str]) -> str:
        times = zip(("from", "to"), (self.span.start, self.span.end), strict=True)
        query = {name: t.astimezone(UTC).isoformat().replace("+00:00", "Z") for name, t in times}
        limits = {name: getattr(self, name) for name in ("tenant", "fleet") if getattr(self, name)}
        return f"{page}?{urlencode({**query, **limits, **equals}, doseq=True, safe=':')}"

    def _where(self, **equals: Sequence[str]) -> Filter:
        fleet = {"fleet": [self.fleet]} if self.fleet else {}
        return Filter(self.span.start, self.span.end, equals={**equals, **fleet})
