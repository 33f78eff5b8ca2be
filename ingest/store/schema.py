"""The tables, as a list of steps. A released step never changes: add another."""

from ingest.store.engine import Engine
from trust.errors import Conflict

# Times are microseconds since 1970, so that both engines bucket and compare them alike.
# Sessions are indexed within their hour, so that random ids do not scatter writes over all history.
_STEPS = (
    """
    CREATE TABLE events (
        "time" BIGINT NOT NULL, sender {key}, id {key},
        type {text}, decision {text}, reason {text}, runner {text}, boot {text}, sandbox {text},
        "session" {text}, "call" {text}, tenant {text}, project {text}, "user" {text},
        "role" {text}, endpoint {text}, tool {text}, policy {text}, prompt {text}, "grant" {text},
        destination {text}, resource {text}, resource_tenant {text}, sensitivity {text},
        fleet {text}, source {text}, similarity {text},
        seq BIGINT, revision BIGINT, bytes_out BIGINT, bytes_in BIGINT,
        received_at BIGINT NOT NULL, batch BIGINT NOT NULL,
        excerpt {text}, attributes {text}, redactions {text}, redaction {text}, search {text},
        salt {text}, text_hash {text},
        PRIMARY KEY ("time", sender, id)
    ) {partitioned};
    CREATE INDEX events_by_batch ON events (batch);
    CREATE INDEX events_redacted ON events ("time", sender, id {of_redacted}) WHERE redaction <> '';
    CREATE INDEX events_of_probes ON events ("time", sender, id) WHERE type = 'probe';
    CREATE INDEX events_by_session ON events (("time" / 3600000000), "session")
        WHERE "session" <> '';
    CREATE TABLE event_batches (number {serial}, id {text} UNIQUE);
    CREATE TABLE event_revisions (id {key} PRIMARY KEY, findings {text});
    CREATE TABLE event_tallies (
        "hour" BIGINT NOT NULL, sender {key}, tenant {key}, source {key}, outcome {key},
        cause {key}, number BIGINT NOT NULL, latest BIGINT NOT NULL,
        PRIMARY KEY ("hour", sender, tenant, source, outcome, cause)
    );
    CREATE TABLE event_rollups (
        "rollup" {key}, bucket BIGINT NOT NULL, owner BIGINT NOT NULL, digest {bytes} NOT NULL,
        overflow INTEGER NOT NULL,
        tenant {text}, fleet {text}, type {text}, source {text}, decision {text}, redaction {text},
        reason {text}, "role" {text}, endpoint {text}, tool {text}, runner {text}, policy {text},
        destination {text}, resource_tenant {text},
        events BIGINT NOT NULL, out_high BIGINT NOT NULL, out_low BIGINT NOT NULL,
        in_high BIGINT NOT NULL, in_low BIGINT NOT NULL,
        PRIMARY KEY ("rollup", bucket, owner, digest)
    ) {clustered};
    CREATE INDEX event_rollups_overflowed ON event_rollups ("rollup", bucket) WHERE overflow = 1
    """,
)
VERSION = len(_STEPS)


def migrate(engine: Engine, up_to: int = VERSION) -> None:
    with engine.migrating() as db:
        db.run("CREATE TABLE IF NOT EXISTS event_store_versions (version INTEGER PRIMARY KEY)")
        [(found,)] = db.run("SELECT COALESCE(MAX(version), 0) FROM event_store_versions")
        if found > len(_STEPS):
            raise Conflict(
                f"The event store was written by a newer Sandwatch (schema {found}; this one "
                f"knows {len(_STEPS)}). Upgrade Sandwatch, or restore a backup."
            )
        for version, step in enumerate(_STEPS[found:up_to], found + 1):
            for statement in step.format_map(engine.dialect).split(";"):
                db.run(statement)
            db.run("INSERT INTO event_store_versions VALUES (?)", [version])
