"""Plays the days through the server's own folding and detection."""

import json
import sys
from collections import Counter, deque
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import count
from random import Random
from unittest.mock import patch

import time_machine

from bench.simulation.incidents import MINUTE, Incident
from bench.simulation.world import LISTED, ordinary_day
from console.demo.calls import Fields
from fleet.bundles.actions import save_version
from fleet.deploys.actions import request_deploy
from fleet.deploys.approving import approve_deploy
from ingest.similarity import similarity_of
from ingest.storage import event_store
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.detection.running import BREAK, run_detectors
from runbooks.folding import fold_events
from sandwatch.events import StoredEvent
from trust.actors import DEFAULT_FLEET, Actor, Role
from trust.scope import EVERYTHING

Schedule = Sequence[tuple[datetime, Incident]]

# An alert that opens this long after an incident has ended is still that incident's.
_GRACE = 15 * MINUTE
# The detectors run as seldom as they can without taking it for downtime.
_STEPS_A_DAY = timedelta(days=1) // BREAK
_RESPONSE_TIME = 30 * MINUTE
_RESPONDER = Actor("user", "responder", EVERYTHING, frozenset([Role.RESPONDER]))
_APPROVER = Actor("user", "approver", EVERYTHING, frozenset([Role.APPROVER]))


def incident_at(time: datetime, schedule: Schedule) -> Incident | None:
    during = (i for start, i in schedule if start <= time <= start + i.minutes * MINUTE + _GRACE)
    return next(during, None)


def play(random: Random, start: datetime, days: int, schedule: Schedule) -> int:
    """Return how many events were stored."""
    arriving = deque(_arrivals(random, start, days, schedule))
    total, editions = len(arriving), count(1)
    deploys = deque([start, *(time for time, incident in schedule if incident.deploys)])
    # Folding rests between turns, for other writers. Here there are none.
    with time_machine.travel(start, tick=False) as clock, patch("time.sleep"):
        for step in range(days * _STEPS_A_DAY):
            if deploys and deploys[0] <= start + step * BREAK:
                deploys.popleft()
                _deploy(next(editions))
            clock.move_to(now := start + (step + 1) * BREAK)
            batch = []
            while arriving and arriving[0].received_at <= now:
                batch.append(arriving.popleft())
            event_store().write(batch)
            fold_events()
            run_detectors()
            if step % 10 == 0:
                _respond(now, schedule)
            if step % _STEPS_A_DAY == 0:
                print(f"Day {step // _STEPS_A_DAY + 1} of {days}", file=sys.stderr)
    return total


def _arrivals(random: Random, start: datetime, days: int, schedule: Schedule) -> list[StoredEvent]:
    happened: list[Fields] = []
    for day in range(days):
        for fields in ordinary_day(random, start + timedelta(days=day)):
            under_way = (i for t, i in schedule if t <= fields["time"] < t + i.minutes * MINUTE)
            incident = next(under_way, None)
            if altered := incident.alters(fields) if incident else fields:
                happened.append(altered)
    for time, incident in schedule:
        happened += incident.adds(random, time)
    numbers, events = Counter[str](), []
    for fields in sorted(happened, key=lambda fields: fields["time"]):
        runner, time = fields["runner"], fields.pop("time")
        numbers[runner] += 1
        if not fields.pop("lost", False):
            events.append(
                StoredEvent(
                    id=f"{runner}-{numbers[runner]}",
                    time=time + fields.pop("skew", 0) * MINUTE,
                    received_at=time + fields.pop("delay", 0.02) * MINUTE,
                    boot="b-1",
                    seq=numbers[runner],
                    sender=f"runner:{runner}",
                    fleet=DEFAULT_FLEET,
                    source="native",
                    similarity=similarity_of(fields.get("excerpt", "")),
                    **fields,
                )
            )
    return sorted(events, key=lambda event: event.received_at)


def _deploy(edition: int) -> None:
    bundle = {"name": "agents", "owner": "platform", "egress": LISTED}
    source = json.dumps(bundle | {"calls_per_session": 500 + edition})
    version, _ = save_version(_RESPONDER, source=source, changelog="Simulated")
    deploy, _ = request_deploy(
        _RESPONDER, fleet=DEFAULT_FLEET, version=version.label, mode="enforce", reason="Simulated"
    )
    if deploy.waiting:
        approve_deploy(_APPROVER, deploy.pk, reason="Simulated")


def _respond(now: datetime, schedule: Schedule) -> None:
    """As a responder would, who looks into each alert and resolves it for what it was."""
    unjudged = Alert.objects.filter(resolution__in=("", Alert.Resolution.RECOVERED))
    for alert in unjudged.filter(last_seen_at__lt=now - _RESPONSE_TIME).exclude(detector=""):
        is_true = incident_at(alert.opened_at, schedule)
        verdict = Alert.Resolution.INCIDENT if is_true else Alert.Resolution.FALSE_POSITIVE
        resolve(_RESPONDER, alert.pk, resolution=verdict)
