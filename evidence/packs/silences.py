"""When runners sent nothing. An idle runner and a broken one look alike, so both are told."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.utils import timezone

from evidence.packs.selection import Selection
from fleet.runners.models import Runner
from fleet.runners.queries import Status, runners_serving
from ingest.storage import event_store
from ingest.store.interface import Filter

HOUR, _DAY = timedelta(hours=1), timedelta(days=1)

# A fleet and a runner.
Key = tuple[str, str]


class Silences:
    """Each is one or more whole clock hours, or the whole of a shorter period."""

    def __init__(self, chosen: Selection) -> None:
        self._chosen, self._end = chosen, min(chosen.end, timezone.now())
        # The runners that sent events in the period. Complete once the silences have been read.
        self.heard: set[Key] = set()

    def __iter__(self) -> Iterator[tuple[Key, datetime, datetime]]:
        start, end = self._chosen.start, self._end
        runners = runners_serving(self._chosen.scope)
        enrolled = {
            (fleet, name): created
            for fleet, name, created in Runner.objects.values_list("fleet", "name", "created_at")
        }
        # A runner that has left for good owes nothing after that.
        owed_until = {
            (each.fleet, each.name): min(each.last_seen, end)
            if each.ephemeral or each.status == Status.DEPARTED
            else end
            for each in runners
        }
        quiet_since = {key: max(enrolled[key], start) for key in owed_until if key in enrolled}
        for key, hour in self._hours_heard():
            if hour - quiet_since.get(key, hour) >= HOUR:
                yield key, quiet_since[key], hour
            quiet_since[key] = hour + HOUR
            self.heard.add(key)
        for key, since in sorted(quiet_since.items()):
            until = owed_until.get(key, since)
            if until - since >= HOUR or since == start < end == until:
                yield key, since, until

    def _hours_heard(self) -> Iterator[tuple[Key, datetime]]:
        store, scope, start = event_store(), self._chosen.scope, self._chosen.start
        for day in store.aggregate(scope, Filter(start, self._end), bucket=_DAY):
            if day.bucket:
                # With a test on the runner, the store does not answer with an overflow row.
                ends = (max(day.bucket, start), min(day.bucket + _DAY, self._end))
                where = Filter(*ends, excludes={"runner": [""]})
                for group in store.aggregate(
                    scope, where, group_by=("fleet", "runner"), bucket=HOUR
                ):
                    if group.bucket:
                        yield (group.key[0], group.key[1]), group.bucket
