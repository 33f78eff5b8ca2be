"""Counts how often each key has been met, in bounded memory however many there are."""

import hashlib
import secrets
import sqlite3
from collections import Counter

MAX_IN_MEMORY = 50_000


class Occurrences:
    """What no longer fits goes to a temporary file, as hashes under a key that is never kept."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(16)
        self._counts: Counter[bytes] = Counter()
        self._overflow: sqlite3.Connection | None = None

    def count(self, name: str) -> int:
        """Which meeting this is, from 1."""
        encoded = name.encode(errors="surrogatepass")
        digest = hashlib.blake2b(encoded, key=self._key, digest_size=16).digest()
        if len(self._counts) < MAX_IN_MEMORY or digest in self._counts:
            self._counts[digest] += 1
            return self._counts[digest]
        if self._overflow is None:
            self._overflow = sqlite3.connect("")
            self._overflow.execute("PRAGMA journal_mode = OFF")
            self._overflow.execute("CREATE TABLE met (digest BLOB PRIMARY KEY, n) WITHOUT ROWID")
        [(number,)] = self._overflow.execute(
            "INSERT INTO met VALUES (?, 1) ON CONFLICT DO UPDATE SET n = n + 1 RETURNING n",
            [digest],
        )
        return int(number)

    def close(self) -> None:
        if self._overflow:
            self._overflow.close()
