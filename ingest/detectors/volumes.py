"""A detector of spikes in how many events match a filter, or in the bytes that they sent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ingest.detectors import spikes, wording
from ingest.detectors.culprits import CALLERS_FIRST, Candidates, find_culprit
from ingest.detectors.findings import Finding, Measure, Reading, Series, Span, filter_of
from ingest.detectors.interface import Context, Threshold
from ingest.detectors.spikes import Spike, SpikeTest
from ingest.detectors.windows import MINUTE, WINDOW, by_minute, floor, unhandled, worst_stretch
from ingest.store.interface import EventStore, Filter, Totals, total
from trust.scope import EVERYTHING

LEARNING = timedelta(hours=spikes.LEARNING_HOURS)

_HOUR = timedelta(hours=1)
_MEMORY = spikes.MEMORY_HOURS * _HOUR
_PEAKS = "peaks"
# For a fleet that works only a few hours a day.
_ENOUGH_DAYS = 5


@dataclass
class Peaks:
    until: datetime
    # Of the hours in which the fleet was heard from. The others are unknown, not calm.
    by_hour: dict[int, list[float]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Volume:
    series: Series
    # Follows the amount in a sentence, such as "outbound requests".
    words: str
    measure: Measure = "events"
    candidates: Candidates = CALLERS_FIRST
    minimum: float
    fixed_limit: float

    @property
    def thresholds(self) -> list[Threshold]:
        unit = "bytes" if self.measure == "bytes_out" else "events"
        return [
            Threshold("minimum", f"Fewest {unit} in five minutes", self.minimum, 1, 1e15),
            Threshold("fixed_limit", f"Most {unit} while learning", self.fixed_limit, 1, 1e15),
            *(
                Threshold(name, label, getattr(SpikeTest, name), 1.05, 1000)
                for name, label in (
                    ("record_factor", "Page at times the record"),
                    ("outlier_factor", "Page at times the second-highest day"),
                    ("surge_factor", "Page at times a busy day"),
                    ("ticket_factor", "Ticket at times a busy day"),
                )
            ),
        ]

    def learn(self, store: EventStore, context: Context) -> None:
        peaks = self._peaks(context) or Peaks(context.since)
        changed = min(peaks.until, context.changed_since or peaks.until)
        start = floor(max(changed, context.now - _MEMORY), _HOUR)
        amounts = self._amounts(store, Span(start - _HOUR, context.now), context)
        fleet = filter_of({"fleet": context.fleet}, Span(start, floor(context.now, _HOUR)))
        heard = store.aggregate(EVERYTHING, fleet, bucket=_HOUR)
        peaks.by_hour |= {_hour(g.bucket): [0.0] * len(spikes.WIDTHS) for g in heard if g.bucket}
        peaks.by_hour |= spikes.hourly_peaks(amounts, _hour(start))
        oldest = _hour(context.now - _MEMORY)
        kept = {hour: sums for hour, sums in peaks.by_hour.items() if hour >= oldest}
        context.memory.save({_PEAKS: Peaks(context.now, kept)}, until=context.now + _MEMORY)

    def watch(self, store: EventStore, whole: Span, context: Context) -> Iterator[Reading]:
        key, known, window = context.key(), context.surroundings, by_minute(whole)
        test, end = SpikeTest(**context.limits), window.end
        hour = unhandled(Span(end - _HOUR, end), known.handled_until.get(key), MINUTE)
        latest = Span(max(window.start, hour.start), end)
        amount = self._amount(total(store.aggregate(EVERYTHING, self._where(latest, context))))
        spike, amounts = None, {}
        if amount >= test.minimum:
            amounts = self._amounts(store, hour, context)
            sums = spikes.sums_at(amounts, _minute(end) - 1)
            spike = spikes.judge(sums, self._bars(end - MINUTE, test, context), test)
        if spike:
            yield Reading(key, self._finding(store, spike, amounts, hour, context))
        elif key in known.open_series:
            # A count of nothing is calm only while the fleet is heard from.
            heard = store.aggregate(EVERYTHING, filter_of({"fleet": context.fleet}, window))
            yield Reading(key, calm=bool(heard))

    def _bars(self, time: datetime, test: SpikeTest, context: Context) -> Sequence[spikes.Bar]:
        peaks = self._peaks(context) or Peaks(context.since)
        tainted = {
            hour
            for span in context.surroundings.incidents.get(context.key(), ())
            for hour in range(_hour(span.start), _hour(span.end + _HOUR) + 1)
        }
        learnt, first = _hour(peaks.until), _hour(context.since)
        days = {hour // 24 for hour in peaks.by_hour}
        if len(peaks.by_hour) < spikes.LEARNING_HOURS and len(days) < _ENOUGH_DAYS:
            # An old file, or one event from a wrong clock, does not end the learning.
            first = max(first, _hour(time) - spikes.LEARNING_HOURS)
        return spikes.bars_at(
            _hour(time),
            peaks.by_hour,
            first,
            test,
            lambda hour: hour in tainted or hour >= learnt or hour not in peaks.by_hour,
        )

    def _finding(
        self,
        store: EventStore,
        spike: Spike,
        amounts: dict[int, float],
        hour: Span,
        context: Context,
    ) -> Finding:
        bar, end = spike.bar, hour.end
        measured = Span(max(hour.start, end - bar.width * MINUTE), end)
        pace, count = bar.ticket / bar.width, (end - measured.start) // MINUTE
        minutes = [measured.start + n * MINUTE for n in range(count)]
        span = worst_stretch([(m, amounts.get(_minute(m), 0) - pace) for m in minutes], MINUTE)
        where = self._where(span, context)
        culprit = find_culprit(store, where, self.candidates, self._amount)
        habit = "with no usual amount known yet"
        if bar.usual_peak is not None:
            habit = f"usually at most {self._written(bar.usual_peak)}"
        return context.finding(
            key=context.key(),
            severity=spike.severity,
            title=f"{self._written(spike.amount)} {self.words} in {bar.width} minutes, {habit}"
            + (f"; {culprit.clause}" if culprit.fields else ""),
            span=span,
            count=total(store.aggregate(EVERYTHING, where)).events,
            series=self.series,
            culprit=culprit.fields,
            measure=self.measure,
            usual=bar.usual_peak and bar.usual_peak * (WINDOW / (bar.width * MINUTE)),
            figures={"amount": spike.amount, "minutes": bar.width, "limit": bar.ticket},
        )

    def _peaks(self, context: Context) -> Peaks | None:
        return context.memory.load([_PEAKS], Peaks).get(_PEAKS)

    def _where(self, span: Span, context: Context) -> Filter:
        return filter_of({**self.series, "fleet": context.fleet}, span)

    def _amounts(self, store: EventStore, span: Span, context: Context) -> dict[int, float]:
        whole = Span(span.start, floor(span.end, MINUTE))
        groups = store.aggregate(EVERYTHING, self._where(whole, context), bucket=MINUTE)
        return {_minute(g.bucket): self._amount(g.totals) for g in groups if g.bucket}

    def _amount(self, totals: Totals) -> int:
        return totals.bytes_out if self.measure == "bytes_out" else totals.events

    def _written(self, amount: float) -> str:
        return wording.size(amount) if self.measure == "bytes_out" else f"{amount:,.0f}"


def _minute(time: datetime) -> int:
    return int(time.timestamp()) // 60


def _hour(time: datetime) -> int:
    return _minute(time) // 60
