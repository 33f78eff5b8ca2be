"""Tetragon's process events, from its export file or `tetra getevents`."""

from ingest.sources.tetragon.records import SOURCE

__all__ = ["SOURCE"]
