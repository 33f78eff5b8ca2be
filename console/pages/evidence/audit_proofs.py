"""The audit log's sentences for packs, seals and retention, in the form of `audit.py`."""

PROOF_SUBJECTS = {
    "pack": ("Packs", "archive"),
    "retention": ("Retention", "clock"),
    "hold": ("Holds", "lock"),
    "seal": ("Seals", "shield-check"),
    "key": ("Keys", "key-round"),
}
PROOF_SENTENCES = {
    "hold.placed": "placed a legal hold: {}",
    "hold.released": "released a legal hold: {}",
    "key.rotated": "replaced the {} key",
    "pack.downloaded": "downloaded the evidence pack {}",
    "pack.expired": "deleted the expired evidence pack {}",
    "pack.failed": "could not make the evidence pack {}: {cause}",
    "pack.finished": "finished the evidence pack {}",
    "pack.requested": "asked for the evidence pack {}",
    "retention.audit_expired": "let {} expire: {entries}",
    "retention.changed": "changed the retention of {}",
    "retention.excerpts_expired": "began to let {} from before {before} expire",
    "retention.rollups_expired": "let the rollups of {} expire",
    "seal.added": "sealed events of {}: {events}",
    "seal.replaced": "sealed events of {} anew, after {cause} had changed {changed}",
}
