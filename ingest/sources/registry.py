"""The sources, by the name used in routes, in `sandwatch import` and in an event's `source`."""

from ingest.sources import (
    auditd,
    envoy,
    falco,
    hubble,
    native,
    ocsf,
    opa,
    otlp,
    smokescreen,
    squid,
    tetragon,
)
from ingest.sources.interface import Source
from trust.errors import NotFound

# Stands for whichever source knows the records.
AUTO = "auto"

# A record that several know is the first one's, so those that ask the least of it come last.
SOURCES: dict[str, Source] = {
    "otlp": otlp.SOURCE,
    "opa": opa.SOURCE,
    "ocsf": ocsf.SOURCE,
    "falco": falco.SOURCE,
    "hubble": hubble.SOURCE,
    "tetragon": tetragon.SOURCE,
    "smokescreen": smokescreen.SOURCE,
    "envoy": envoy.SOURCE,
    "squid": squid.SOURCE,
    "auditd": auditd.SOURCE,
    "native": native.SOURCE,
}


def source_named(name: str) -> Source:
    if name not in SOURCES:
        raise NotFound(f"There is no such source or mapping; the sources are {', '.join(SOURCES)}.")
    return SOURCES[name]
