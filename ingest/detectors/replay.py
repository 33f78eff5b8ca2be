"""Runs stored events through a detector as if they were arriving, and leaves nothing behind."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ingest.detectors.episodes import Episode, Episodes
from ingest.detectors.findings import Finding, Span, filter_of
from ingest.detectors.interface import Context, Detector, Surroundings
from ingest.detectors.memory import PassingMemory
from ingest.detectors.windows import WINDOW, floor
from ingest.store.interface import EventStore
from sandwatch.events import StoredEvent
from trust.scope import EVERYTHING

_LEARN_EVERY = timedelta(minutes=15)
_BATCH = 5000


@dataclass(kw_only=True)
class Replay:
    """One detector on one fleet. Take `steps()` for as long as there is time."""

    store: EventStore
    detector: Detector
    fleet: str
    period: Span
    # Since when the fleet's events have met the detector's need.
    since: datetime
    limits: Mapping[str, float] = field(default_factory=dict)
    surroundings: Surroundings = field(default_factory=Surroundings)
    # Live windows move every ten seconds. These move by whole minutes, which divide a day.
    stride: timedelta = timedelta(minutes=2)

    def __post_init__(self) -> None:
        self._episodes, self._memory = Episodes(self.surroundings), PassingMemory()
        self._learnt_at: datetime | None = None

    @property
    def episodes(self) -> list[Episode]:
        return [each for each in self._episodes.all if each.last_fired_at > self.period.start]

    def steps(self) -> Iterator[datetime]:
        """Yields the time up to which all is judged, which at first may precede the period."""
        # What `follow` remembers has to be learnt again; baselines are read from the store.
        lead = (
            max(self.detector.learning, timedelta(days=1)) if self.detector.follow else timedelta()
        )
        start = max(self.since, self.period.start - lead)
        for now in self._busy_times(start):
            self._step(now, start if self.detector.follow else self.since)
            yield now

    def _step(self, now: datetime, since: datetime) -> None:
        detector = self.detector
        self._episodes.close_quiet(now)
        context = Context(
            detector=detector,
            fleet=self.fleet,
            now=now,
            since=since,
            limits={**detector.defaults, **self.limits},
            memory=self._memory,
            surroundings=self._episodes.surroundings(now),
        )
        if self._learnt_at is None or now - self._learnt_at >= _LEARN_EVERY:
            self._learnt_at = now
            self._memory.forget(now)
            if detector.learn:
                detector.learn(self.store, context)
        findings: list[Finding] = []
        if detector.follow:
            for batch in self._batches(Span(now - self.stride, now)):
                findings += detector.follow(batch, context)
        if detector.watch and now > self.period.start:
            readings = detector.watch(self.store, Span(now - WINDOW, now), context)
            findings += (reading.finding for reading in readings if reading.finding)
        for finding in findings:
            self._episodes.add(finding, now)

    def _busy_times(self, start: datetime) -> list[datetime]:
        """The end of each window that holds an event."""
        where = filter_of({"fleet": self.fleet}, Span(floor(start, self.stride), self.period.end))
        groups = self.store.aggregate(EVERYTHING, where, bucket=self.stride)
        reach = range(1, max(WINDOW // self.stride, 1) + 1)
        ends = {group.bucket + n * self.stride for group in groups if group.bucket for n in reach}
        return sorted(end for end in ends if end - self.stride < self.period.end)

    def _batches(self, span: Span) -> Iterator[list[StoredEvent]]:
        """The store pages from the newest event, so a busy span is halved until it fits a page."""
        page = self.store.page(EVERYTHING, filter_of({"fleet": self.fleet}, span), limit=_BATCH)
        if page.next_cursor and span.end - span.start > timedelta(milliseconds=1):
            middle = span.start + (span.end - span.start) / 2
            yield from self._batches(Span(span.start, middle))
            yield from self._batches(Span(middle, span.end))
        elif page.events:
            yield page.events[::-1]
