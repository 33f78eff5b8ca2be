"""Reads the denials of one feed, which is one fleet's events of one type from one source."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from ingest.detectors.findings import NEGATION, Series, Span, filter_of
from ingest.detectors.interface import Context
from ingest.detectors.rates import usual_rate
from ingest.detectors.windows import MINUTE, WINDOW, ceiling, floor, gaps_between
from ingest.store.interface import EventStore, Filter, Group, total
from trust.scope import EVERYTHING

BASELINE = timedelta(hours=24)


@dataclass(frozen=True)
class Feed:
    store: EventStore
    context: Context
    type: str
    source: str

    @property
    def key(self) -> str:
        return self.context.key(self.type, self.source)

    @property
    def series(self) -> Series:
        ignored = sorted(self.context.surroundings.containment_reasons)
        named = {"fleet": self.context.fleet, "type": self.type, "source": self.source}
        return {**named, **({f"{NEGATION}reason": ignored} if ignored else {})}

    def denials(self, span: Span, **more: str) -> Filter:
        return filter_of({**self.series, "decision": "deny", **more}, span)

    def read(
        self, span: Span, by: Sequence[str] = (), bucket: timedelta | None = None
    ) -> list[Group]:
        where = filter_of(self.series, span)
        return self.store.aggregate(EVERYTHING, where, group_by=by, bucket=bucket)

    def baseline_spans(self, window: Span) -> list[Span]:
        """The day before, less its incidents; for a late window with no past, what followed."""
        start = floor(window.start, MINUTE)
        before = self._without_incidents(Span(start - BASELINE, start))
        after = Span(ceiling(window.end, MINUTE) + WINDOW, floor(self.context.now, MINUTE))
        if after.start < after.end and usual_rate(total(self.read_all(before))) is None:
            return before + self._without_incidents(after)
        return before

    def read_all(
        self, spans: Sequence[Span], by: Sequence[str] = (), bucket: timedelta | None = None
    ) -> list[Group]:
        return [group for span in spans for group in self.read(span, by, bucket)]

    def _without_incidents(self, whole: Span) -> list[Span]:
        incidents = self.context.surroundings.incidents_under(self.key)
        holes = [Span(floor(i.start, MINUTE), ceiling(i.end, MINUTE)) for i in incidents]
        return gaps_between(whole, holes)


def feeds_in(store: EventStore, span: Span, context: Context) -> list[tuple[Feed, int]]:
    """Each feed that decided anything, with its denials."""
    where = Filter(span.start, span.end, {"fleet": [context.fleet]})
    groups = store.aggregate(EVERYTHING, where, group_by=("type", "source"))
    return [(Feed(store, context, *g.key), g.totals.denied) for g in groups if g.totals.decided]
