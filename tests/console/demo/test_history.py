from datetime import timedelta

from django.utils import timezone

from console.demo.history import backfill
from fleet.toggles.actions import set_toggle
from ingest.store.interface import Filter
from trust.actors import SYSTEM
from trust.scope import EVERYTHING


def test_the_time_between_two_starts_obeys_the_toggles_that_stood(db, store):
    toggle, _ = set_toggle(SYSTEM, kind="disable_tool", target="search", reason="Drill")
    backfill(timezone.now() - timedelta(minutes=15), timezone.now(), [toggle])
    groups = store.aggregate(EVERYTHING, Filter(equals={"tool": ["search"]}), group_by=["reason"])
    assert [group.key for group in groups] == [("tool_disabled",)]
