"""OPA's status reports, taken as enrolments, confirmations and signs of life."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from msgspec import Struct

from fleet.opa.bundles import NAME
from fleet.opa.document import OPA_KINDS, OPA_PARTS, USUAL_PARTS
from fleet.opa.models import OpaHold
from fleet.opa.queries import HELD
from fleet.runners.enrolment import take_lease
from fleet.runners.models import Lease
from fleet.runners.reports import Report, record_reports
from fleet.states.models import Fleet, KnownState
from sandwatch.control.messages import Confirmation, Enrolment, Poll, Word
from trust.errors import Refused
from trust.tokens.models import Token

# An OPA's word for its revision is unsigned, so one further ahead than this is not believed.
_CLOCK_ERROR = timedelta(days=1)


class Labels(Struct, frozen=True):
    # OPA makes a new one each time it starts.
    id: Word
    # The kinds that the application asks OPA about, with commas between.
    sandwatch_enforces: str = ",".join(OPA_KINDS)
    sandwatch_bundle_parts: str = ",".join(USUAL_PARTS)
    sandwatch_ephemeral: str = "false"


class BundleStatus(Struct, frozen=True):
    active_revision: str = ""
    code: str = ""
    message: str = ""
    errors: list[Any] = []

    @property
    def failure(self) -> str:
        causes = [str(each.get("message", "")) for each in self.errors if isinstance(each, dict)]
        return self.code and " ".join([f"OPA reports {self.code}:", self.message, *causes[:3]])


class Status(Struct, frozen=True):
    labels: Labels
    bundles: dict[str, BundleStatus] = {}

    @property
    def ours(self) -> BundleStatus:
        # OPA's first report comes before its first download, and lists no bundle.
        return self.bundles.get(NAME, BundleStatus())

    @property
    def revision(self) -> int:
        return revision_in(self.ours.active_revision)


@dataclass(frozen=True)
class StatusReport:
    token: Token
    status: Status


def revision_in(text: str) -> int:
    """0 unless the text is a revision."""
    return int(text) if text.isascii() and text.isdecimal() and len(text) <= 15 else 0


def record_statuses(reports: Sequence[StatusReport]) -> list[Refused | None]:
    found = Lease.objects.filter(
        token__in={report.token.pk for report in reports},
        instance__in={report.status.labels.id for report in reports},
    )
    leases = {(lease.token_id, lease.instance): lease for lease in found}
    results: list[Refused | None] = []
    enrolled = []
    for report in reports:
        key = report.token.pk, report.status.labels.id
        try:
            leases[key] = leases.get(key) or _enrol(report)
        except Refused as error:
            results.append(error)
        else:
            results.append(None)
            enrolled.append((report, leases[key]))
    fleets = Fleet.objects.defer("signed").in_bulk({report.token.fleet for report in reports})
    known = KnownState.objects.filter(
        fleet__in=fleets, revision__in={report.status.revision for report in reports}, adopted=False
    )
    states = {(state.fleet_id, state.revision): state for state in known}
    messages, on_hold = [], _note_on_hold([report.status.revision for report, _ in enrolled])
    for report, lease in enrolled:
        fleet = fleets[report.token.fleet]
        held = states.get((fleet.name, report.status.revision))
        messages += _translate(report.status, lease, held, fleet, on_hold)
    record_reports(messages)
    return results


def _note_on_hold(revisions: Sequence[int]) -> bool:
    """Return whether OPA runners are held."""
    hold = OpaHold.objects.first()
    limit = (timezone.now() + _CLOCK_ERROR).timestamp() * 1000
    highest = max((revision for revision in revisions if revision < limit), default=0)
    if hold and hold.revision < highest:
        OpaHold.objects.filter(revision__lt=highest).update(revision=highest)
    return hold is not None


@transaction.atomic
def _enrol(report: StatusReport) -> Lease:
    labels = report.status.labels
    enrolment = Enrolment(
        instance=labels.id,
        enforces=_claimed(labels.sandwatch_enforces, OPA_KINDS),
        bundle_parts=_claimed(labels.sandwatch_bundle_parts, OPA_PARTS),
        ephemeral=labels.sandwatch_ephemeral == "true",
    )
    return take_lease(report.token, enrolment, is_opa=True)


def _claimed(label: str, possible: Sequence[str]) -> list[str]:
    names = {name.strip() for name in label.split(",")}
    return [name for name in possible if name in names]


def _translate(
    status: Status, lease: Lease, held: KnownState | None, fleet: Fleet, on_hold: bool
) -> list[Report]:
    revision, failure = held.revision if held else 0, HELD if on_hold else status.ours.failure
    if status.ours.active_revision and not held:
        failure = failure or (
            "OPA holds a bundle of which this console has no record. "
            "The fleet's next change replaces it, so set again any toggles that were lost."
        )
    if revision < lease.confirmed_revision:
        # Unlike our own client, OPA loads any signed bundle, however old.
        Lease.objects.filter(pk=lease.pk).update(confirmed_revision=revision)
        failure = failure or f"OPA went back to an older revision than {lease.confirmed_revision}."
    instance = lease.instance
    messages: list[Poll | Confirmation] = [Poll(instance=instance, hash=fleet.hash)]
    if held:
        messages.append(Confirmation(instance=instance, revision=revision, hash=held.hash))
    if failure and revision < fleet.revision:
        # OPA does not say which revision failed. The latest is the one that it lacks.
        messages.append(
            Confirmation(instance=instance, revision=fleet.revision, hash=fleet.hash, error=failure)
        )
    return [Report(lease.token_id, message) for message in messages]
