"""Reads of events, within what the actor may see."""

from collections.abc import Sequence
from datetime import timedelta

from ingest.storage import event_store
from ingest.store.interface import Filter, Group, Page
from trust.actors import Actor, Right


def page_events(
    actor: Actor,
    where: Filter,
    *,
    limit: int,
    cursor: str | None = None,
    oldest_first: bool = False,
) -> Page:
    actor.require(Right.VIEW)
    return event_store().page(
        actor.scope, where, limit=limit, cursor=cursor, oldest_first=oldest_first
    )


def aggregate_events(
    actor: Actor, where: Filter, *, group_by: Sequence[str] = (), bucket: timedelta | None = None
) -> list[Group]:
    actor.require(Right.VIEW)
    return event_store().aggregate(actor.scope, where, group_by=group_by, bucket=bucket)
