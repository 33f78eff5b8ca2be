"""Compares deploys, toggles and grants with what the audit log says of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain

from django.db.models import Q

from fleet.bundles.models import Version, label_of
from fleet.deploys.models import Deploy
from fleet.grants.models import Grant
from fleet.reviews.models import ExceptionRecord
from fleet.toggles.models import IDENTITY, Toggle
from trust.audit.models import AuditEntry
from trust.audit.queries import details_of, every_entry

Changed = Deploy | Toggle | Grant
# What is compared, what the row says, and what the log says.
_Pair = tuple[str, object, object]

_SUBJECTS = ("bundle", "deploy", "exception", "grant", "toggle")
_TOGGLE_EXCEPTIONS = (ExceptionRecord.Kind.AUTO_CONTAINMENT, ExceptionRecord.Kind.TOGGLE_LIFTED)
_VERDICT = ("outcome", "note")
_TOGGLE_ENDS = ("lifted", "expired", "replaced", "finished")
# A row is stamped a moment before its entry, which may have had to wait for a lock.
_SLACK = timedelta(minutes=2)


def reference_of(row: Changed | ExceptionRecord) -> str:
    return f"{'exception' if isinstance(row, ExceptionRecord) else row._meta.model_name}-{row.pk}"


class Ledger:
    """The log's entries about changes, by reference."""

    def __init__(self) -> None:
        self.entries: dict[str, list[AuditEntry]] = defaultdict(list)
        about = Q(*(Q(action__startswith=f"{name}.") for name in _SUBJECTS), _connector=Q.OR)
        for entry in every_entry(AuditEntry.objects.filter(about)):
            subject = entry.action.partition(".")[0]
            name = entry.target if subject == "bundle" else details_of(entry).get("id")
            self.entries[f"{subject}-{name}"].append(entry)
        lifts = ExceptionRecord.objects.filter(kind__in=_TOGGLE_EXCEPTIONS).order_by("id")
        self._of_toggles = {f"toggle-{each.subject}": each for each in lifts}

    def exception_of(self, row: Changed) -> ExceptionRecord | None:
        return self._of_toggles.get(reference_of(row)) if isinstance(row, Toggle) else row.exception

    def began_at(self, reference: str) -> datetime | None:
        """The time of the entry that opened it, if that has not expired."""
        first = next(iter(self.about(reference)), None)
        verbs = ["requested", "set", "adopted"]
        verbs += [] if self.last(reference, "approved") else ["applied"]
        return first.time if first and first.action.partition(".")[2] in verbs else None

    def about(self, reference: str) -> list[AuditEntry]:
        return self.entries.get(reference, [])

    def last(self, reference: str, *verbs: str) -> AuditEntry | None:
        found = [each for each in self.about(reference) if each.action.partition(".")[2] in verbs]
        return found[-1] if found else None

    def differences(self, row: Changed) -> list[str]:
        if not self.about(reference_of(row)):
            return ["it has no audit entry"]
        if isinstance(row, Deploy):
            pairs = self._deploy(row)
        else:
            pairs = self._toggle(row) if isinstance(row, Toggle) else self._grant(row)
        return [f"{name} differs" for name, ours, logs in pairs if not _agree(ours, logs)]

    def _deploy(self, deploy: Deploy) -> Iterator[_Pair]:
        reference = reference_of(deploy)
        first = self.about(reference)[0]
        yield from _fields(
            deploy, first, ["kind", "mode", "summary", "widening", "requested_by", "reason"]
        )
        yield "fleet", deploy.fleet_id, details_of(first).get("fleet")
        yield "version", label_of(deploy.version), details_of(first).get("version")
        yield "requested_at", deploy.requested_at, first.time
        approval, approved = getattr(deploy, "approval", None), self.last(reference, "approved")
        yield "approver", approval and approval.approver, approved and approved.actor
        if approval and approved:
            yield from _fields(approval, approved, ("reason", "links", "content_hash", "base_hash"))
            yield from _fields(deploy, approved, ("changes", "replay_hash"))
            yield "approved_at", approval.created_at, approved.time
        applied = self.last(reference, "applied")
        yield "applied_at", deploy.applied_at, applied and applied.time
        yield "status", deploy.status == Deploy.Status.APPLIED, applied is not None
        closed = self.last(reference, "rejected", "withdrawn")
        yield "closed_by", deploy.closed_by or None, closed and closed.actor
        if deploy.status == Deploy.Status.VOID and deploy.closed_at and not closed:
            closed = self._voiding(deploy.closed_at)
        yield "closed_at", deploy.closed_at, closed and closed.time
        yield (
            "exception",
            bool(deploy.exception),
            bool(applied and deploy.widening and not approved),
        )
        yield from self._exception(deploy.exception)
        yield from self._version(deploy.version)

    def _voiding(self, time: datetime) -> AuditEntry | None:
        """A request lapses with no entry of its own, at another deploy or at an edit."""
        entries = chain.from_iterable(self.entries.values())
        causes = (each for each in entries if each.action in ("deploy.applied", "bundle.saved"))
        return min(causes, key=lambda each: abs(each.time - time), default=None)

    def _version(self, version: Version | None) -> Iterator[_Pair]:
        # Its entry can have expired long before a deploy's, but its signature stays.
        if version:
            yield "the version's signed record", version.intact, True

    def _toggle(self, toggle: Toggle) -> Iterator[_Pair]:
        reference = reference_of(toggle)
        began = self.about(reference)[0]
        yield from _fields(toggle, began, [name for name in IDENTITY if name != "tenant"])
        yield "tenant", toggle.tenant, began.tenant
        yield "reason", toggle.reason, details_of(began).get("reason")
        yield "created_by", toggle.created_by, began.actor
        yield "created_at", toggle.created_at, began.time
        ended = self.last(reference, *_TOGGLE_ENDS)
        yield "lifted_by", toggle.lifted_by or None, ended and ended.actor
        until = details_of(began).get("expires_at")
        yield "expires_at", toggle.expires_at, until and datetime.fromisoformat(until)
        ran_out = self.last(reference, "expired")
        yield "lifted_at", toggle.lifted_at, toggle.expires_at if ran_out else ended and ended.time
        exception = self.exception_of(toggle)
        has_lift = exception is not None and exception.kind == ExceptionRecord.Kind.TOGGLE_LIFTED
        yield "exception", has_lift, self.last(reference, "lifted") is not None
        yield from self._exception(exception)

    def _grant(self, grant: Grant) -> Iterator[_Pair]:
        reference = reference_of(grant)
        first = self.about(reference)[0]
        yield from _fields(grant, first, ("uid", "minutes", "reason"))
        yield "what it grants", grant.description, first.target
        yield "requested_by", grant.requested_by, first.actor
        yield "requested_at", grant.requested_at, first.time
        approved = self.last(reference, "approved")
        yield "approver", grant.approved_by or None, approved and approved.actor
        started = self.last(reference, "approved", "emergency_declared")
        yield "started_at", grant.started_at, started and started.time
        lasts = timedelta(minutes=grant.minutes)
        yield "expires_at", grant.expires_at, started and started.time + lasts
        ended = self.last(reference, "revoked", "declined")
        yield "revoked_by", grant.revoked_by or None, ended and ended.actor
        yield "revoked_at", grant.revoked_at, ended and ended.time
        yield "exception", bool(grant.exception), started is not None
        yield from self._exception(grant.exception)

    def _exception(self, exception: ExceptionRecord | None) -> Iterator[_Pair]:
        if exception:
            review = self.last(reference_of(exception), "reviewed")
            yield "reviewed_by", exception.reviewed_by or None, review and review.actor
            said = details_of(review) if review else {}
            yield from ((name, getattr(exception, name), said.get(name, "")) for name in _VERDICT)


def _fields(row: object, entry: AuditEntry, names: Sequence[str]) -> Iterator[_Pair]:
    return ((name, getattr(row, name), details_of(entry).get(name)) for name in names)


def _agree(ours: object, logs: object) -> bool:
    if isinstance(ours, datetime) and isinstance(logs, datetime):
        return abs(ours - logs) <= _SLACK
    return ours == logs
