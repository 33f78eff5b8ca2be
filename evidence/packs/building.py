"""Takes a pack from its request to its file, in a worker or for a command."""

import hashlib
import logging
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from django.db import OperationalError, transaction
from django.db.models import Q
from django.utils import timezone

from evidence.packs.actions import audit
from evidence.packs.assembling import Report, assemble
from evidence.packs.keeping import keep
from evidence.packs.models import LIFETIME, Pack, packs_folder
from trust.actors import SYSTEM
from trust.errors import Conflict, Refused, Unavailable

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
# A builder that has not been heard from for so long is taken for dead.
ABANDONED_AFTER = timedelta(minutes=10)

_SECONDS_BETWEEN_REPORTS = 1


def is_building() -> bool:
    recent = timezone.now() - ABANDONED_AFTER
    return Pack.objects.filter(status=Pack.Status.RUNNING, heard_at__gt=recent).exists()


def build_next() -> None:
    dead = Q(status=Pack.Status.RUNNING, heard_at__lt=timezone.now() - ABANDONED_AFTER)
    pack = Pack.objects.filter(Q(status=Pack.Status.WAITING) | dead).order_by("id").first()
    if pack is None:
        return
    # With no attempt, it was a command's, whose file is not ours to write.
    if pack.attempts >= MAX_ATTEMPTS or (pack.status == Pack.Status.RUNNING and not pack.attempts):
        _fail(pack, "The export was interrupted.")
        return
    if not _update(pack, status=Pack.Status.RUNNING, attempts=pack.attempts + 1, progress=0):
        return
    try:
        packs_folder().mkdir(mode=0o700, exist_ok=True)
        _build(pack, pack.file, Pack.Status.READY, lambda stage, share: None)
    except Exception as error:
        if isinstance(error, Unavailable | OperationalError) and pack.attempts < MAX_ATTEMPTS:
            _update(pack, status=Pack.Status.WAITING)
        else:
            logger.exception("Pack %s failed.", pack.pk)
            _fail(pack, _cause(error))


def build_to(pack: Pack, path: Path, report: Report) -> None:
    """For a pack that was requested `by_caller`. The file appears whole or not at all."""
    try:
        _build(pack, path, Pack.Status.WRITTEN, report)
    except BaseException as error:
        _fail(pack, _cause(error))
        if isinstance(error, OSError):
            raise Conflict(f"Cannot write {path}: {error.strerror}.") from None
        raise


def _build(pack: Pack, path: Path, status: str, tell: Report) -> None:
    reported = 0.0

    def report(stage: str, share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported >= _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            tell(stage, share)
            if not _update(pack, stage=stage, progress=share):
                raise Conflict("Another worker has taken this export over.")

    with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".part", delete=False) as file:
        draft = Path(file.name)
    try:
        gaps = assemble(pack, draft, report)
        with draft.open("rb") as written:
            sha256 = hashlib.file_digest(written, "sha256").hexdigest()
        size = draft.stat().st_size
        if status == Pack.Status.READY:
            keep(pack, draft, lambda: report("Storing", 1))
        else:
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    now = timezone.now()
    ends = {"finished_at": now, "expires_at": now + LIFETIME if status == "ready" else None}
    with transaction.atomic():
        result = {"gaps": gaps, "sha256": sha256, "size": size}
        if _update(pack, status=status, stage="", progress=1, **result, **ends):
            audit(SYSTEM, "finished", pack, sha256=sha256, size=size)


@transaction.atomic
def _fail(pack: Pack, cause: str) -> None:
    if _update(pack, status=Pack.Status.FAILED, stage="", error=cause, finished_at=timezone.now()):
        audit(SYSTEM, "failed", pack, cause=cause)


def _update(pack: Pack, **values: object) -> bool:
    """False if another builder has moved it on."""
    own = Pack.objects.filter(pk=pack.pk, attempts=pack.attempts, status=pack.status)
    if not own.update(heard_at=timezone.now(), **values):
        return False
    for name, value in values.items():
        setattr(pack, name, value)
    return True


def _cause(error: BaseException) -> str:
    if isinstance(error, Refused):
        return str(error)
    if isinstance(error, OSError):
        return f"The file could not be written: {error.strerror}."
    if isinstance(error, Exception):
        return f"The export met a {type(error).__name__}; the server's log has more."
    return "The export was interrupted."
