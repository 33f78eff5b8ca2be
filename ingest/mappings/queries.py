from functools import lru_cache

from django.db.models import QuerySet

from ingest.mappings.models import FieldMapping
from ingest.sources.mapping import Mapping, read_mapping
from ingest.sources.registry import AUTO, SOURCES, source_named
from ingest.store.rows import storable
from trust.actors import Actor, Right
from trust.errors import NotFound

_read_once = lru_cache(maxsize=256)(read_mapping)


def list_mappings(actor: Actor) -> QuerySet[FieldMapping]:
    """A mapping may name any tenant, so only those who see every tenant see mappings."""
    actor.require(Right.VIEW)
    mappings = FieldMapping.objects.order_by("name")
    return mappings if actor.scope.covers("") else mappings.none()


def get_mapping(actor: Actor, name: str) -> FieldMapping:
    if mapping := list_mappings(actor).filter(name=storable(name)).first():
        return mapping
    raise NotFound("There is no such mapping.")


def resolve_source(name: str) -> str | Mapping:
    """A built-in source's name as it is, or the mapping of that name."""
    if name != AUTO and name not in SOURCES:
        if saved := FieldMapping.objects.filter(name=storable(name)).first():
            return _read_once(saved.name, saved.text)
        source_named(name)
    return name
