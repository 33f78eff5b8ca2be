"""Whether keys and a database belong together."""

from collections.abc import Mapping

from console.backups.connections import Database, run
from console.nodes.keys import digest_of
from console.nodes.models import KnownKey


def are_keys_of(database: Database, keys: Mapping[str, bytes]) -> bool:
    """Any keys will do for a database that has not been set up."""
    table = KnownKey._meta.db_table
    if table not in database.introspection.table_names():
        return True
    known = run(database, f"SELECT name, digest FROM {table}")
    return all(digest_of(keys.get(name, b"")) == digest for name, digest in known)
