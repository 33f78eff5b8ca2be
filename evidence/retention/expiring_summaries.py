"""Streams and destinations sum up events, as rollups do, and are kept as long as those."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from evidence.retention.queries import holds_in_force
from evidence.retention.steps import ROWS_PER_STEP, Step, paced
from ingest.destinations.models import Destination
from ingest.streams.models import Stream


def expire_summaries(limit: datetime) -> Iterator[Step]:
    """Those that no event has added to since `limit`."""
    streams = Stream.objects.filter(last_at__lt=limit)
    # The first condition is implied, and has an index.
    destinations = Destination.objects.filter(first_seen_at__lt=limit, last_seen_at__lt=limit)
    for hold in holds_in_force():
        # A runner's stream holds the events of all its tenants.
        streams = streams.exclude(_all_of(last_at__gte=hold.start, first_at__lt=hold.end))
        destinations = destinations.exclude(
            _all_of(tenant=hold.tenant, last_seen_at__gte=hold.start, first_seen_at__lt=hold.end)
        )
    yield from _delete(streams)
    yield from _delete(destinations)


def _all_of(**terms: object) -> Q:
    """A hold that leaves a term open covers every value of it."""
    return Q(pk__isnull=False, **{name: value for name, value in terms.items() if value})


def _delete(due: QuerySet[Any]) -> Iterator[Step]:
    while keys := list(due.values_list("pk", flat=True)[:ROWS_PER_STEP]):
        with paced():
            count, _ = due.filter(pk__in=keys).delete()
        yield "rollups", count
