"""Sensitive data found in events, whether it was taken out in time, and what awaits rotation."""

from evidence.reviews.comparison import MAX_LISTED, Comparison, shifts, table, to_decide
from evidence.reviews.format import Metric, Row, Section, Value
from evidence.reviews.frames import Frame
from evidence.reviews.periods import local
from evidence.reviews.values import count, rate
from ingest.credentials.entries import Entry
from ingest.credentials.models import LIVE
from ingest.credentials.queries import list_credentials, refused_findings
from ingest.store.outcomes import Outcome

_OUTCOMES = {
    Outcome.RUNNER.value: "Taken out on the runner",
    Outcome.SERVER.value: "Taken out by the server, for a source with no client",
    Outcome.MISSED.value: "Missed by the runner, and taken out by the server",
    Outcome.FAILED.value: "Could not be scanned, so the field was dropped",
}
_FOUND = list(_OUTCOMES)
_SUCCEEDED, _FAULTY = _FOUND[:2], _FOUND[2:]


def redaction(both: Comparison) -> Section:
    now = both.now
    found = both.metric(
        "detections", "Events with sensitive data", _found, now.path(redaction=_FOUND)
    )
    faults = both.metric(
        "redaction_faults",
        "Missed or failed",
        lambda frame: _found(frame, _FAULTY),
        now.path(redaction=_FAULTY),
    )
    success = both.metric(
        "redaction_success", "Redaction succeeded", _success, now.path(redaction=_SUCCEEDED)
    )
    rows = [
        Row([words, _found(now, [name]), _found(both.before, [name])], now.path(redaction=name))
        for name, words in _OUTCOMES.items()
        if not now.silence
    ]
    fault = "a secret that its runner missed, or a field that could not be scanned"
    return Section(
        key="redaction",
        title="Sensitive data",
        highlights=[
            *to_decide(faults.now.value, f"event had {fault}", f"events had {fault}", faults.path),
            *shifts(found),
        ],
        metrics=[found, success, faults],
        charts=[both.chart(found.label, _found, redaction=_FOUND)],
        tables=[
            table(
                "outcomes",
                "How redaction went",
                ["Outcome", "Events", "Before"],
                rows,
                "",
            )
        ],
    )


def credentials(both: Comparison) -> Section:
    now = both.now
    entries = [
        (entry, entry.first_seen_at)
        for entry in map(Entry.of, list_credentials(now.actor, state=LIVE))
        if entry.first_seen_at and entry.first_seen_at < now.span.end
    ]
    entries.sort(key=lambda each: (not each[0].left, each[1]))
    rows = [
        Row(
            [
                entry.title,
                entry.credential.get_state_display(),
                local(first, now.zone),
                "Yes" if entry.left else "No",
            ],
            f"/secrets/{entry.credential.fingerprint}",
        )
        for entry, first in entries
    ]
    left = sum(entry.left for entry, _ in entries)
    caveats = ["In every fleet, and in the state that each had when the review was counted."]
    if refused := refused_findings(now.actor, now.span.start, now.span.end):
        caveats.append(f"A flood kept {refused:,} findings out of the register.")
    columns = ["Credential", "State", "First seen", "Left the sandbox"]
    return Section(
        key="credentials",
        title="Credentials not yet rotated",
        highlights=to_decide(
            len(rows),
            "leaked credential is not yet rotated",
            "leaked credentials are not yet rotated",
            "/secrets",
        ),
        metrics=[
            Metric(
                "unrotated",
                "Credentials not rotated",
                count(len(rows), now.silence),
                path="/secrets",
            ),
            Metric(
                "unrotated_left",
                "Not rotated, and left the sandbox",
                count(left, now.silence),
                path="/secrets",
            ),
        ],
        tables=[table("credentials", "To rotate", columns, rows, "", MAX_LISTED)],
        caveats=caveats,
    )


def _found(frame: Frame, outcomes: list[str] = _FOUND) -> Value:
    return count(frame.totals(redaction=outcomes).events, frame.silence)


def _success(frame: Frame) -> Value:
    succeeded, found = (frame.totals(redaction=each).events for each in (_SUCCEEDED, _FOUND))
    return rate(succeeded, found, frame.silence or "nothing to redact")
