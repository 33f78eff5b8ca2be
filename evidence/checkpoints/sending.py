from datetime import timedelta

import msgspec
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from evidence.checkpoints.models import Dispatch
from runbooks.notifications.outbox import announce
from trust import keys
from trust.audit.log import current_checkpoint


def send_checkpoint() -> None:
    """If one is due. It goes out even if the log has not grown, so that silence means trouble."""
    due = timezone.now() - timedelta(minutes=settings.CHECKPOINT_MINUTES)
    if Dispatch.objects.filter(sent_at__gt=due, channels__gt=0).exists():
        return
    with transaction.atomic():
        last, _ = Dispatch.objects.select_for_update().get_or_create(pk=1)
        if last.sent_at and last.sent_at > due and last.channels:
            return
        body, signed = current_checkpoint()
        last.size, last.sent_at = body.size, body.time
        last.channels = announce(
            "checkpoints",
            thread="checkpoints",
            title=f"Audit log checkpoint at entry {body.size:,}",
            text=f"Keep this. Chain hash {body.chain}, under root key {keys.root_hash()}.",
            path="/integrity",
            data=msgspec.json.decode(signed),
        )
        last.save()
