"""OCSF events, as NVIDIA OpenShell writes them in JSON or in its shorthand text."""

from ingest.sources.ocsf.records import SOURCE

__all__ = ["SOURCE"]
