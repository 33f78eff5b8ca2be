"""How an event's redaction went, which queries know as the field `redaction`."""

from enum import StrEnum

from sandwatch.events import REDACTION_FAILED, StoredEvent


class Outcome(StrEnum):
    # All was taken out before it left the runner.
    RUNNER = "runner"
    # The server took it out of an event whose source has no client to do so first.
    SERVER = "server"
    # The server took it out of an event that the runner should have cleaned.
    MISSED = "missed"
    # A field could not be scanned, and was dropped whole.
    FAILED = "failed"


def outcome_of(event: StoredEvent) -> str:
    """The worst that applies; empty if nothing was taken out."""
    if not event.redactions:
        return ""
    if any(found.kind == REDACTION_FAILED for found in event.redactions):
        return Outcome.FAILED.value
    if all(found.by == "runner" for found in event.redactions):
        return Outcome.RUNNER.value
    from_runner = event.source == "native" and event.sender.startswith("runner:")
    return (Outcome.MISSED if from_runner else Outcome.SERVER).value
