"""Whether a pack's events are those that its audit entries sealed."""

from collections.abc import Iterator
from itertools import zip_longest

from sandwatch.events import StoredEvent
from sandwatch.evidence.archive import Archive
from sandwatch.evidence.errors import Unverified
from sandwatch.evidence.manifest import EVENT_PROOFS, EVENTS, SEALS, EventProof, SealLine, Subject
from sandwatch.evidence.matching import Leaves, matches
from sandwatch.evidence.seals import Record, Statement, digest_of, micros, moment


def verify_events(archive: Archive, subject: Subject, seals: dict[int, Statement]) -> int:
    """Return how many there are."""
    count, stray, start, end = 0, 0, micros(subject.start), micros(subject.end)
    listed = _leaves(archive, subject, dict(seals))
    for leaf, record, seal in matches(_records(archive), listed):
        if record:
            count += 1
            # Told last, since a changed event also leaves a leaf unmet, which says more.
            stray = stray or (0 if seal else count)
        elif subject.events == "all" and start <= leaf.time < end:
            raise Unverified(
                f"An event of {moment(leaf.time).isoformat()} has been changed or removed since "
                f"audit entry {seal} sealed it."
            )
    if stray:
        raise Unverified(f"No seal covers row {stray} of {EVENTS}: it was added or changed.")
    return count


def _records(archive: Archive) -> Iterator[Record]:
    pairs = zip_longest(archive.lines(EVENTS, StoredEvent), archive.lines(EVENT_PROOFS, EventProof))
    previous = None
    for number, (event, proof) in enumerate(pairs, 1):
        if event is None or proof is None:
            raise Unverified(f"{EVENTS} and {EVENT_PROOFS} differ in length.")
        identity = (event.time, event.sender, event.id)
        if event.time.tzinfo is None or (previous and identity <= previous):
            raise Unverified(f"Row {number} of {EVENTS} is repeated or out of order.")
        previous = identity
        yield Record(event, proof.salt, proof.text_hash)


def _leaves(archive: Archive, subject: Subject, owed: dict[int, Statement]) -> Iterator[Leaves]:
    for line in archive.lines(SEALS, SealLine):
        said = owed.pop(line.entry, None)
        if said is None or digest_of(line.leaves) != said.digest:
            raise Unverified(f"The seal of audit entry {line.entry} has been changed.")
        yield Leaves(micros(said.first), line.entry, line.leaves)
    for entry, said in owed.items():
        overlaps = said.first < subject.end and said.last >= subject.start
        if subject.events == "all" and said.events and overlaps:
            raise Unverified(f"The seal of audit entry {entry} is missing.")
