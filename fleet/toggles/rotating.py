"""Working off rotations: each is sent at least once, until the hook gives a result."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from fleet.states.issuing import lock_states
from fleet.toggles.actions import end_toggle
from fleet.toggles.hook import Outcome, Status, call_hook
from fleet.toggles.models import Rotation
from fleet.toggles.rotations import finish_rotation
from ingest.credentials.notes import without_credential
from trust.actors import SYSTEM
from trust.http.outbound import open_door
from trust.http.webhooks import pause_after

BATCH_SIZE = 20
# Longer than any attempt. A rotation whose worker died becomes due again when this has passed.
CLAIM = timedelta(seconds=30)
# Later than this, it would come as a surprise to whoever has dealt with the leak by hand.
GIVE_UP_AFTER = timedelta(hours=1)


def rotate_due() -> None:
    now = timezone.now()
    due = Rotation.objects.filter(due_at__lte=now)
    candidates = due.select_related("toggle").order_by("due_at")[:BATCH_SIZE]
    # The update finds no row if another worker came first.
    if claimed := [row for row in candidates if due.filter(pk=row.pk).update(due_at=now + CLAIM)]:
        for rotation, outcome in zip(claimed, asyncio.run(_call(claimed)), strict=True):
            _settle(rotation.pk, outcome)


async def _call(rotations: Sequence[Rotation]) -> list[Outcome]:
    async with open_door() as door:
        calls = (call_hook(door, row.toggle.uid, row.body.encode()) for row in rotations)
        return await asyncio.gather(*calls)


@transaction.atomic
def _settle(rotation_id: int, outcome: Outcome) -> None:
    lock_states()
    rotation, now = Rotation.objects.select_related("toggle").get(pk=rotation_id), timezone.now()
    toggle, status = rotation.toggle, outcome.status
    detail = without_credential(outcome.detail, toggle.target)
    # It may have been cancelled during the call, but a revocation is a fact all the same.
    if rotation.status == Status.REVOKED or (toggle.lifted and status != Status.REVOKED):
        return
    rotation.attempts += 1
    if status == Status.PENDING:
        if now - toggle.created_at < GIVE_UP_AFTER:
            rotation.detail = detail
            rotation.due_at = now + pause_after(rotation.attempts, outcome.retry_after)
            rotation.save()
            return
        status, detail = Status.FAILED, f"No result after an hour. {detail}"
    finish_rotation(rotation, status, detail)
    if not toggle.lifted:
        result = "Revoked" if status == Status.REVOKED else "Not revoked"
        end_toggle(SYSTEM, toggle, "toggle.finished", f"{result}. {detail}".strip())
