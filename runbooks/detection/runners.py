"""What the detector of runners' health is told about them."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta

from django.db.models import Min
from django.utils import timezone

from fleet.runners.models import LEASE
from fleet.runners.queries import RunnerSummary, Status, runners_serving
from fleet.states.models import KnownState
from ingest.detectors.findings import key_of
from ingest.detectors.runner_facts import RunnerFacts
from ingest.senders import SenderSummary, list_senders
from ingest.streams.queries import StreamHealth, stream_health
from trust.scope import EVERYTHING

# A runner that only sends events may just be idle. It is missed once it has been sending for so
# long, and has then been quiet for well over its longest recent pause.
_ESTABLISHED = timedelta(hours=1)
_PAUSES = 2
_SHORTEST_SILENCE = timedelta(minutes=15)
# A clock that seems behind is reported only while events keep arriving so.
_STILL_SENDING = timedelta(minutes=2)


def runner_facts(
    fleet: str, awake_since: datetime, handled_until: Mapping[str, datetime]
) -> list[RunnerFacts]:
    """Nobody is blamed for the time in which the server itself was down."""

    def counted_from(trouble: str, since: datetime) -> datetime:
        # Downtime does not make news of a trouble whose alert has been resolved.
        handled = handled_until.get(key_of("runner_health", fleet, trouble))
        return since if handled and since <= handled else max(since, awake_since)

    streams, senders = stream_health(fleet), defaultdict(list)
    for sender in list_senders(EVERYTHING):
        if sender.fleet == fleet:
            senders[sender.runner or sender.sender].append(sender)
    facts = []
    for runner in runners_serving(EVERYTHING, fleet=fleet):
        if runner.status == Status.DEPARTED:
            continue
        stream = streams.get((fleet, runner.name), StreamHealth())
        silent, stale = _silent_since(runner, senders[runner.name]), _stale_since(runner)
        is_ahead = stream.skew and stream.skew > timedelta()
        is_current = is_ahead or (
            stream.last_at and timezone.now() - stream.last_at < _STILL_SENDING
        )
        facts.append(
            RunnerFacts(
                name=runner.name,
                enrolled=bool(runner.leases),
                silent_since=silent and counted_from("silent", silent),
                stale_since=stale and counted_from("stale", stale),
                missing=stream.missing,
                gap_at=stream.gap_at,
                skew=stream.skew or timedelta(),
                skewed_since=stream.skewed_since if is_current else None,
            )
        )
    return facts


def _silent_since(runner: RunnerSummary, senders: list[SenderSummary]) -> datetime | None:
    if runner.status != Status.EVENTS_ONLY or not senders:
        return runner.last_seen + LEASE if runner.status == Status.SILENT else None
    sending = runner.last_seen - min(sender.first_seen for sender in senders)
    patience = max(_SHORTEST_SILENCE, _PAUSES * max(sender.pause for sender in senders))
    is_missed = sending >= _ESTABLISHED and timezone.now() - runner.last_seen > patience
    return runner.last_seen + patience if is_missed else None


def _stale_since(runner: RunnerSummary) -> datetime | None:
    """One that says why it cannot load its state has an alert of its own."""
    if runner.status != Status.LIVE or runner.up_to_date or runner.error:
        return None
    newer = KnownState.objects.filter(
        fleet=runner.fleet, revision__gt=runner.confirmed_revision or 0
    )
    issued = newer.aggregate(first=Min("created_at"))["first"]
    return max(issued, *(lease.created_at for lease in runner.leases)) if issued else None
