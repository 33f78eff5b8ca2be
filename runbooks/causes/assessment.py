"""All that is worked out about a finding before a responder sees it."""

from dataclasses import dataclass
from typing import Any, Literal

from ingest.detectors.findings import Finding


@dataclass(frozen=True, kw_only=True)
class Cause:
    # `none` when changes were compared and cleared; `unknown` when they could not be compared.
    kind: Literal["deploy", "toggle", "version", "none", "unknown"]
    # Such as "Began 40 s after default@7 reached these runners; those on @6 are normal".
    sentence: str
    deploy_id: int | None = None
    toggle_id: int | None = None


@dataclass(frozen=True, kw_only=True)
class Assessment:
    # None where no change could be the cause, as for an emergency.
    cause: Cause | None = None
    # The narrowest toggle that covers the trouble: `kind` and the terms that `set_toggle` takes.
    toggle: dict[str, Any] | None = None


def assess(finding: Finding) -> Assessment:
    """Reads events if a detector made the finding, so call it outside any transaction."""
    if tool := finding.culprit.get("tool"):
        scope = {"fleet": finding.fleet, "tenant": finding.tenant}
        return Assessment(toggle={"kind": "disable_tool", "target": tool, **scope})
    return Assessment()
