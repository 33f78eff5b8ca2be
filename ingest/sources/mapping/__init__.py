"""Field mappings: an operator's YAML that reads any JSON, or adds to what a source has read."""

from ingest.sources.mapping.reading import read_mapping
from ingest.sources.mapping.rules import JSON, Mapping

__all__ = ["JSON", "Mapping", "read_mapping"]
