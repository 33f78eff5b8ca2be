"""OpenTelemetry logs and traces, over OTLP/HTTP or in a file."""

from ingest.sources.otlp.records import read

__all__ = ["read"]
