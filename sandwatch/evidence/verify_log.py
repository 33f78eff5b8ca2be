"""Whether a pack's audit entries are in the chain that the checkpoints vouch for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from sandwatch.evidence.archive import Archive
from sandwatch.evidence.chain import GENESIS, Body, CheckpointBody, chain_hash, leaf_hash
from sandwatch.evidence.errors import Unverified
from sandwatch.evidence.manifest import AUDIT, LOG, AuditRow, LogLine, Subject
from sandwatch.evidence.seals import SEAL_ACTIONS, Statement


@dataclass
class Log:
    size: int = 0
    shown: int = 0
    # Entries of which there is only the leaf, and which may be of the period.
    withheld: int = 0
    # By entry, those that no shown entry replaces.
    seals: dict[int, Statement] = field(default_factory=dict)


def verify_log(
    archive: Archive, subject: Subject, own: CheckpointBody, kept: Sequence[CheckpointBody]
) -> Log:
    log, chain, has_begun, has_ended = Log(), GENESIS, False, False
    rows = archive.lines(AUDIT, AuditRow)
    for line in archive.lines(LOG, LogLine):
        log.size += 1
        if line.entry != log.size:
            raise Unverified(f"Audit entry {log.size} is missing or out of order.")
        try:
            chain = chain_hash(chain, line.leaf)
            if line.body:
                time = _verify_shown(line, next(rows, None), log).time
                log.shown, has_ended = log.shown + 1, time >= subject.end
                if time < subject.start and not has_begun:
                    log.withheld = 0
                has_begun |= time >= subject.start
            elif not has_ended:
                log.withheld += 1
        except (TypeError, ValueError, msgspec.DecodeError):
            raise Unverified(f"Audit entry {log.size} has been changed.") from None
        if any(each.size == log.size and each.chain != chain for each in kept):
            raise Unverified(
                f"The log up to entry {log.size} differs from your checkpoint: it was rewritten."
            )
    if extra := next(rows, None):
        raise Unverified(f"{AUDIT} has a row for entry {extra.entry} that the log does not prove.")
    if (log.size, chain) != (own.size, own.chain):
        raise Unverified(f"The log up to entry {own.size} differs from the pack's own checkpoint.")
    for each in kept:
        if each.size > log.size:
            cause = "It was cut short."
            if each.time > own.time:
                cause = "The checkpoint is newer than the pack: use an older one, or a newer pack."
            raise Unverified(
                f"The log ends at entry {log.size}, and your checkpoint has {each.size}. {cause}"
            )
    return log


def _verify_shown(line: LogLine, row: AuditRow | None, log: Log) -> Body:
    if leaf_hash(line.salt, line.body) != line.leaf:
        raise Unverified(f"Audit entry {line.entry} has been changed.")
    body = msgspec.json.decode(line.body, type=Body)
    said = {name: getattr(body, name) for name in AuditRow.__struct_fields__ if name != "entry"}
    if row != AuditRow(entry=line.entry, **said):
        raise Unverified(f"{AUDIT} does not have entry {line.entry} as the log has it.")
    if body.action in SEAL_ACTIONS:
        statement = log.seals[line.entry] = msgspec.convert(body.details, Statement)
        log.seals.pop(statement.replaces or 0, None)
    return body
