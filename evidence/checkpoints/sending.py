import msgspec
from django.db import transaction
from django.utils import timezone

from evidence.checkpoints.models import Dispatch
from ingest.seals.sealing import seal_pending
from runbooks.notifications.outbox import announce
from trust import keys
from trust.audit.log import current_checkpoint


def send_checkpoint() -> None:
    """If one is due. It goes out even if the log has not grown, so that silence means trouble."""
    if timezone.now() < Dispatch.objects.get_or_create(pk=1)[0].next_at:
        return
    seal_pending()
    with transaction.atomic():
        last = Dispatch.objects.select_for_update().get()
        if timezone.now() < last.next_at:
            return
        body, signed = current_checkpoint()
        last.size, last.time = body.size, body.time
        last.channels = announce(
            "checkpoints",
            thread="checkpoints",
            title=f"Audit log checkpoint at entry {body.size:,}",
            text=f"Keep this. Chain hash {body.chain}, under root key {keys.root_hash()}.",
            path="/audit/integrity",
            data=msgspec.json.decode(signed),
        )
        last.save()
