from datetime import timedelta

from django.utils import timezone

from evidence import tasks
from runbooks.notifications.actions import add_channel
from runbooks.notifications.delivery import deliver_due
from runbooks.notifications.routing import Routing
from sandwatch.evidence.checkpoints import open_checkpoint
from tests.support.receiver import receiving
from trust import keys
from trust.actors import SYSTEM
from trust.audit.verify import verify_log


def test_what_a_channel_receives_on_schedule_is_a_checkpoint_to_verify_with(db, time_machine):
    time_machine.move_to(timezone.now())
    tasks.seal()
    with receiving() as receiver:
        routing = Routing(topics=["checkpoints"])
        add_channel(SYSTEM, "archive", "webhook", {"url": receiver.url}, routing)
        received = []
        for minutes in (0, 1440, 1439, 2):
            time_machine.shift(timedelta(minutes=minutes))
            tasks.seal()
            deliver_due()
            received.append(len(receiver.calls))
    assert received == [0, 1, 1, 2]
    kept = [open_checkpoint(body, keys.root_hash(), "It") for _, body in receiver.calls]
    assert [each.size for each in kept] == [verify_log(kept)] * 2
    assert kept[1].time - kept[0].time > timedelta(days=1)
