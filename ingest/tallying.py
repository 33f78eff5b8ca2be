"""What was not kept of a sender's records, as the event store counts it."""

import re
from datetime import UTC, datetime

from ingest.receipts import Report, general_cause
from ingest.store.interface import Tally
from trust.actors import Actor
from trust.errors import Refused

_LINE = re.compile(r"Line [0-9]+: ")


def tallies_of(actor: Actor, report: Report) -> list[Tally]:
    common = datetime.now(UTC), actor.label, only_tenant(actor), report.source
    return [
        *(Tally(*common, "skipped", *counted) for counted in report.skipped_for.items()),
        *(Tally(*common, "rejected", *counted) for counted in report.rejected_for.items()),
    ]


def tally_of_refusal(actor: Actor, source: str, refusal: Refused) -> Tally:
    cause = _LINE.sub("", general_cause(str(refusal)))
    return Tally(datetime.now(UTC), actor.label, only_tenant(actor), source, "refused", cause, 1)


def only_tenant(actor: Actor) -> str:
    tenants = actor.scope.as_list() or []
    return tenants[0] if len(tenants) == 1 else ""
