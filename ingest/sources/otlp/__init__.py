"""OpenTelemetry logs and traces, over OTLP/HTTP or in a file."""

from ingest.sources.otlp.records import SOURCE
from ingest.sources.otlp.wire import is_protobuf, protobuf_records

__all__ = ["SOURCE", "is_protobuf", "protobuf_records"]
