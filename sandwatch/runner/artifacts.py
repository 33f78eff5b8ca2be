"""The only state that passes from one call to the next. It is held in memory, for a while."""

import hashlib
import re
import secrets
import threading
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from sandwatch.events import REDACTION_FAILED
from sandwatch.redaction import Redactor
from sandwatch.runner.sandbox.interface import KIB, MIB
from sandwatch.runner.sandbox.outputs import FILE_NAME
from sandwatch.runner.settings import ArtifactLimits

# What an artifact is taken to cost at least, so that empty ones cannot pile up.
_LEAST_BYTES = 16 * KIB
_PRINTABLE_RUN = re.compile(rb"[\t\n\r -~]{16,}")
_TAGS_BY_START = {
    (b"\x7fELF", b"#!", b"MZ", b"\0asm"): "executable",
    # The scan cannot see inside these.
    (b"PK\x03\x04", b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "packed",
}


class Rejected(Exception):
    """Its text is a reason code."""


class Artifact(Struct, frozen=True, kw_only=True):
    handle: str
    name: str
    size: int
    sha256: str
    tenant: str
    session: str
    # Where it came from and what it is. They pass on to whatever is made from it.
    tags: tuple[str, ...]
    expires_at: datetime


class Artifacts:
    def __init__(self, limits: ArtifactLimits) -> None:
        self._limits = limits
        self.max_bytes = limits.file_kib * KIB
        self._kept: dict[str, tuple[Artifact, bytes]] = {}
        self._lock = threading.Lock()

    def add(
        self, name: str, data: bytes, *, tenant: str, session: str, tags: Iterable[str]
    ) -> Artifact:
        """Raises Rejected. A file that holds a secret is refused whole, as a marker may ruin it."""
        if not re.fullmatch(FILE_NAME, name):
            raise Rejected("bad_name")
        if len(data) > self.max_bytes:
            raise Rejected("too_large")
        if findings := Redactor(None).redact_text(f"{name}\n{_text_in(data)}")[1]:
            raise Rejected(
                "scan_failed" if findings[0].kind == REDACTION_FAILED else "holds_secret"
            )
        found = {tag for starts, tag in _TAGS_BY_START.items() if data.startswith(starts)}
        artifact = Artifact(
            handle=f"file_{secrets.token_hex(16)}",
            name=name,
            size=len(data),
            sha256=hashlib.sha256(data).hexdigest(),
            tenant=tenant,
            session=session,
            tags=tuple(sorted(found.union(tags))),
            expires_at=datetime.now(UTC) + timedelta(minutes=self._limits.minutes),
        )
        self.expire()
        with self._lock:
            everyone = [artifact, *(each for each, _ in self._kept.values())]
            own = [each for each in everyone if (each.tenant, each.session) == (tenant, session)]
            for held, cap in ((own, self._limits.session_mib), (everyone, self._limits.total_mib)):
                if sum(max(each.size, _LEAST_BYTES) for each in held) > cap * MIB:
                    raise Rejected("no_room")
            self._kept[artifact.handle] = artifact, data
        return artifact

    def find(self, handle: str, *, tenant: str, session: str) -> tuple[Artifact, bytes] | None:
        """Another session's is as good as absent."""
        self.expire()
        found = self._kept.get(handle)
        return found if found and (found[0].tenant, found[0].session) == (tenant, session) else None

    def owner(self, handle: str) -> Artifact | None:
        """For the log alone."""
        return found[0] if (found := self._kept.get(handle)) else None

    def expire(self) -> None:
        now = datetime.now(UTC)
        with self._lock:
            self._kept = {h: kept for h, kept in self._kept.items() if kept[0].expires_at > now}


def _text_in(data: bytes) -> str:
    data = data.replace(b"\0", b"")  # UTF-16 then reads as plain text.
    try:
        return data.decode()
    except UnicodeDecodeError:  # Read whole, a few megabytes of noise would hold a password.
        return b"\n".join(_PRINTABLE_RUN.findall(data)).decode()
