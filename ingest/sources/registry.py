"""The sources, by the name used in routes, in `sandwatch import` and in an event's `source`."""

from ingest.sources import native, opa, otlp
from ingest.sources.interface import Source
from trust.errors import NotFound

SOURCES: dict[str, Source] = {
    "native": native.read,
    "opa": opa.read,
    "otlp": otlp.read,
}


def source_named(name: str) -> Source:
    if name not in SOURCES:
        raise NotFound(f"There is no such source; the sources are {', '.join(SOURCES)}.")
    return SOURCES[name]
