from datetime import UTC, datetime, timedelta

import pytest

from ingest.detectors.interface import Context, Surroundings
from ingest.detectors.memory import PassingMemory
from ingest.detectors.registry import detectors
from ingest.detectors.windows import window_at
from tests.support.events import stored_event

NOW = datetime(2026, 3, 2, 10, 15, 4, tzinfo=UTC)


def ago(minutes):
    return NOW - timedelta(minutes=minutes)


def event(minutes_ago=0, **fields):
    return stored_event(time=ago(minutes_ago), received_at=NOW, **fields)


def context_of(name, memory=None, *, age=timedelta(days=30), now=NOW, **known):
    detector = detectors()[name]
    return Context(
        detector=detector,
        fleet="default",
        now=now,
        since=now - age,
        limits=detector.defaults,
        memory=memory or PassingMemory(),
        surroundings=Surroundings(**known),
    )


@pytest.fixture
def follow():
    """Shows events to a detector that remembers earlier calls, and returns its findings."""
    memory = PassingMemory()

    def show(name, *events, **known):
        context = context_of(name, memory, **known)
        return list(context.detector.follow(events, context))

    return show


@pytest.fixture
def readings(store):
    """Lets a detector learn from the store, and judge the present window."""

    def judge(name, **known):
        context = context_of(name, **known)
        if context.detector.learn:
            context.detector.learn(store, context)
        return list(context.detector.watch(store, window_at(context.now), context))

    return judge


@pytest.fixture
def watch(readings):
    return lambda name, **known: [r.finding for r in readings(name, **known) if r.finding]


@pytest.fixture
def traffic(store):
    """Spreads events evenly between two times, given in minutes ago."""

    def write(start, end, *, allowed=0, denied=0, undecided=0, **fields):
        store.write(
            [
                event(start - (start - end) * n / count, decision=kind, **fields)
                for kind, count in (("allow", allowed), ("deny", denied), (None, undecided))
                for n in range(count)
            ]
        )

    return write
