"""A set of events that can both count itself and link to itself, so that the two always agree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse

from console.pages import periods
from console.pages.periods import Period
from ingest.detectors.findings import NEGATION, Series, Span, filter_of
from ingest.filters import parse_filter, without
from ingest.queries import aggregate_events
from ingest.store.interface import Filter, Group
from sandwatch.policy.decision import DENY_REASONS
from trust.actors import Actor

TOGGLE_REASONS = sorted(DENY_REASONS.values())

Fields = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Selection:
    actor: Actor
    period: Period
    equals: Fields = field(default_factory=dict)
    excludes: Fields = field(default_factory=dict)
    text: str = ""

    @classmethod
    def requested(
        cls, actor: Actor, query: QueryDict, default_range: str = periods.DEFAULT_RANGE
    ) -> "Selection":
        where = parse_filter(without(query, *periods.PARAMETERS))
        period = periods.requested_period(query, default_range)
        return cls(actor, period, where.equals, where.excludes, where.text)

    @classmethod
    def of(cls, actor: Actor, series: Series, span: Span) -> "Selection":
        where = filter_of(series, span)
        return cls(actor, Period(span.start, span.end), where.equals, where.excludes, where.text)

    def having(self, **values: str | Sequence[str]) -> "Selection":
        """Only ever narrows."""
        equals, excludes = dict(self.equals), dict(self.excludes)
        for name, given in values.items():
            wanted = [given] if isinstance(given, str) else given
            both = [value for value in wanted if value in equals.get(name, wanted)]
            equals[name] = both or wanted
            if not both:  # An address cannot hold an empty list, but can contradict itself.
                excludes[name] = wanted
        return replace(self, equals=equals, excludes=excludes)

    def lacking(self, **values: Sequence[str]) -> "Selection":
        more = {
            name: sorted({*self.excludes.get(name, ()), *unwanted})
            for name, unwanted in values.items()
            if unwanted
        }
        return replace(self, excludes={**self.excludes, **more})

    def searching(self, text: str) -> "Selection":
        return replace(self, text=text)

    def without_toggle_denials(self) -> "Selection":
        return self.lacking(reason=TOGGLE_REASONS)

    @property
    def previous(self) -> "Selection":
        return replace(self, period=self.period.previous)

    @property
    def base(self) -> "Selection":
        """What its denials are a share of: a reason or a decision must not narrow that."""
        equals = {name: v for name, v in self.equals.items() if name not in ("reason", "decision")}
        excludes = {
            name: values
            for name, values in self.excludes.items()
            if name != "decision" and not (name == "reason" and "" in values)
        }
        return replace(self, equals=equals, excludes=excludes)

    @property
    def denied(self) -> "Selection":
        return self.having(decision="deny")

    @property
    def allowed(self) -> "Selection":
        return self.having(decision="allow")

    @property
    def decided(self) -> "Selection":
        return self.having(decision=["allow", "deny"])

    @property
    def where(self) -> Filter:
        return Filter(self.period.start, self.period.end, self.equals, self.excludes, self.text)

    @property
    def conditions(self) -> list[tuple[str, str]]:
        """The query parameters that select by field."""
        named = {**self.equals, **{NEGATION + name: v for name, v in self.excludes.items()}}
        return [(name, value) for name, values in named.items() for value in values]

    @property
    def query(self) -> str:
        return self._query(self.period.parameters)

    @property
    def api_query(self) -> str:
        return self._query(self.period.bounds)

    @property
    def url(self) -> str:
        return f"{reverse('events')}?{self.query}"

    def groups(self, *fields: str) -> list[Group]:
        return aggregate_events(self.actor, self.where, group_by=fields)

    def over_time(self, *fields: str) -> list[Group]:
        return aggregate_events(self.actor, self.where, group_by=fields, bucket=self.period.step)

    def _query(self, times: Mapping[str, str]) -> str:
        search = [("q", self.text)] if self.text else []
        return urlencode([*times.items(), *self.conditions, *search], safe=":")
