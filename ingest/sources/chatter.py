"""Knows an emitter's messages about itself, which share a log with its records."""

import re
from typing import Any

_LEVEL = r"(?i:trace|debug|info|warn|warning|error|critical|fatal)\b"
_LINES = re.compile(
    "|".join(
        (
            r'(?:time="?[^"]*"? )?level=\w+ ',  # Go programs
            # Istio, OpenShell and OPA. With a colon after its time, it is Falco's alert as text.
            rf"(?:[0-9]{{4}}-\S+(?<!:)\s+)?\[?{_LEVEL}",
            r"\[[0-9. :-]+\] ?\[\w+ *\] ?\[",  # Envoy, `openshell logs`
            r"[0-9]{4}/[0-9]{2}/[0-9]{2} [0-9:.]+[ |]",  # Squid
            r"[A-Z][a-z]{2} [A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} [0-9]{4}: ",  # Falco
            r"#|$",
        )
    )
)


def is_chatter(content: Any) -> bool:
    if isinstance(content, str):
        return _LINES.match(content) is not None
    return "level" in content and ("msg" in content or "message" in content)
