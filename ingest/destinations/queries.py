"""Where events went, by registrable domain."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from django.db.models import Min

from ingest.destinations.models import Destination
from ingest.hosts import Place, domain_of, place_of
from ingest.queries import aggregate_events
from ingest.store.interface import OVERFLOW, Filter, Group, Totals, total
from trust.actors import Actor

Order = Literal["bytes", "requests", "denied", "newest"]

_DOMAINS_PER_QUERY = 500


@dataclass(frozen=True)
class Domain:
    name: str
    # As events spell them, the busiest first.
    destinations: list[str]
    # What a denied request would have sent is left out.
    totals: Totals
    place: Place | None
    # Among all that the reader may see, at any time; None until the events are folded.
    first_seen_at: datetime | None


def list_domains(actor: Actor, where: Filter, order: Order = "bytes") -> list[Domain]:
    by_name: dict[str, list[Group]] = defaultdict(list)
    fields = ["destination", "decision", "type"]
    groups = map(_sent, aggregate_events(actor, where, group_by=fields))
    for group in sorted(groups, key=lambda group: -group.totals.events):
        if destination := group.key[0]:
            by_name[OVERFLOW if destination == OVERFLOW else domain_of(destination)].append(group)
    firsts = _first_seen(actor, list(by_name))
    domains = [_domain(name, own, firsts.get(name)) for name, own in by_name.items()]
    return sorted(domains, key=lambda domain: _rank(domain, order), reverse=True)


def _sent(group: Group) -> Group:
    if group.key[2] == "tool_result":  # It has the bytes of a request that has been counted.
        return replace(group, totals=replace(group.totals, events=0))
    is_denied = group.totals.denied
    return replace(group, totals=replace(group.totals, bytes_out=0)) if is_denied else group


def _domain(name: str, groups: list[Group], first_seen_at: datetime | None) -> Domain:
    destinations = list(dict.fromkeys(group.key[0] for group in groups))
    place = next((place for each in destinations if (place := place_of(each))), None)
    return Domain(name, destinations, total(groups), place, first_seen_at)


def _first_seen(actor: Actor, names: list[str]) -> dict[str, datetime]:
    firsts: dict[str, datetime] = {}
    for start in range(0, len(names), _DOMAINS_PER_QUERY):
        some = names[start : start + _DOMAINS_PER_QUERY]
        rows = Destination.objects.filter(domain__in=some, **actor.scope.lookup())
        firsts.update(rows.values_list("domain").annotate(Min("first_seen_at")))
    return firsts


def _rank(domain: Domain, order: Order) -> tuple[float, int]:
    totals, first = domain.totals, domain.first_seen_at
    newest = first.timestamp() if first else float("inf")
    values = {"bytes": totals.bytes_out, "denied": totals.denied, "newest": newest}
    return values.get(order, 0), totals.events
