"""Polls, confirmations and goodbyes, committed many at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from fleet.metrics import CONFIRMATION_DELAY, CONFIRMATIONS
from fleet.runners.models import LEASE, Lease, Runner
from fleet.runners.receipts import Advance, write_receipts
from fleet.runners.remarks import kept_remark
from fleet.states.models import KnownState
from sandwatch.control.messages import Confirmation, Goodbye, Poll
from trust.errors import Conflict, Refused


@dataclass(frozen=True)
class Report:
    token_id: int
    message: Poll | Confirmation | Goodbye


def record_reports(reports: Sequence[Report]) -> list[int | Refused]:
    """For each report, the revision of the state that it names, or why it is refused."""
    with transaction.atomic():
        batch = _Batch(reports)
        results = [batch.take(report) for report in reports]
        batch.write()
    return results


class _Batch:
    """Takes the same few queries for any number of reports."""

    def __init__(self, reports: Sequence[Report]) -> None:
        messages = [report.message for report in reports]
        leases = Lease.objects.filter(
            token__in={report.token_id for report in reports},
            instance__in={message.instance for message in messages},
        )
        # Locked in one order, so that two web processes cannot deadlock.
        leases = leases.select_related("runner").select_for_update(of=["self"]).order_by("pk")
        self._leases = {(lease.token_id, lease.instance): lease for lease in leases}
        self._states = KnownState.objects.in_bulk(
            {message.hash for message in messages if not isinstance(message, Goodbye)}
        )
        self._now = timezone.now()
        self._renewed: set[Lease] = set()
        self._gone: list[Lease] = []
        self._advances: list[Advance] = []

    def take(self, report: Report) -> int | Refused:
        message = report.message
        lease = self._leases.get((report.token_id, message.instance))
        if isinstance(message, Goodbye):
            self._gone += [lease] if lease else []
            return 0
        if lease is None:
            return Conflict("This instance holds no lease; enrol again.")
        state = self._states.get(message.hash)
        if state is None or state.fleet_id != lease.runner.fleet_id:
            return Conflict("This console has no record of that state; enrol again with it.")
        if isinstance(message, Confirmation):
            if state.adopted or state.revision != message.revision:
                return Conflict("This console issued no state with that revision and hash.")
            self._confirm(lease, message, state)
        self._renewed.add(lease)
        return state.revision

    def _confirm(self, lease: Lease, message: Confirmation, state: KnownState) -> None:
        # A push's reply and the runner's own request both bring it, in any order.
        if state.revision <= lease.confirmed_revision:
            return
        if message.error:
            if state.revision <= lease.failed_revision:
                return
            lease.failed_revision, lease.error = state.revision, kept_remark(message.error)
        else:
            if lease.confirmed_revision:
                CONFIRMATION_DELAY.observe((self._now - state.created_at).total_seconds())
            self._advances.append(Advance(lease, lease.confirmed_revision, message))
            lease.confirmed_revision = state.revision
            if lease.failed_revision <= state.revision:
                lease.failed_revision, lease.error = 0, ""
        lease.reported_at = self._now
        CONFIRMATIONS.labels("failed" if message.error else "confirmed").inc()

    def write(self) -> None:
        # Most leases of a batch end up alike, and one UPDATE serves all that do.
        alike = defaultdict(list)
        for lease in self._renewed:
            values: dict[str, int | str | datetime] = {"renewed_at": self._now}
            if lease.reported_at == self._now:
                values["reported_at"] = self._now
                for name in ("confirmed_revision", "failed_revision", "error"):
                    values[name] = getattr(lease, name)
            alike[tuple(values.items())].append(lease.pk)
        for columns, ids in alike.items():
            Lease.objects.filter(pk__in=ids).update(**dict(columns))
        write_receipts(self._advances)
        if self._gone:
            runners = {lease.runner_id for lease in self._gone}
            gone = Lease.objects.filter(pk__in=[lease.pk for lease in self._gone])
            lapsed = Lease.objects.filter(runner__in=runners, renewed_at__lte=self._now - LEASE)
            (gone | lapsed).delete()
            Runner.objects.filter(pk__in=runners).update(seen_at=self._now)
