"""Who is affected: whose events are at fault in a finding."""

from collections import Counter
from dataclasses import dataclass

from ingest.detectors.findings import filter_of
from ingest.queries import page_events
from runbooks.alerts.evidence import at_fault, trouble_span, without_toggle_denials
from runbooks.alerts.models import FindingRecord
from runbooks.causes.assessment import SAMPLE_SIZE
from trust.actors import Actor

_WHO = ("tenant", "user", "session", "runner")


@dataclass(frozen=True)
class Affected:
    # No rollup knows users or sessions, so only the newest are read.
    events: int
    is_sample: bool
    # By field, each value with its number of events, the most first.
    counts: dict[str, list[tuple[str, int]]]


def affected_by(actor: Actor, finding: FindingRecord) -> Affected | None:
    """None for a finding that is not about a set of events, such as a change of roles."""
    if not (finding.detector or finding.adds):
        return None
    where = filter_of(at_fault(finding), trouble_span(finding))
    if finding.measure == "deny_rate":
        where = without_toggle_denials(where)
    page = page_events(actor, where, limit=SAMPLE_SIZE)
    counts = {
        name: Counter(value for event in page.events if (value := getattr(event, name)))
        for name in _WHO
    }
    ranked = {name: sorted(c.items(), key=lambda p: (-p[1], p[0])) for name, c in counts.items()}
    return Affected(len(page.events), page.next_cursor is not None, ranked)
