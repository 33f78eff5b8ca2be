"""Where an auditor might look for each control. It is an index, and claims no compliance."""

from collections.abc import Collection, Iterator

from msgspec import Struct

NO_CLAIM = (
    "This index points to files that bear on each control. It does not claim that any control "
    "is met, or that anyone complies with any standard."
)

_SOC, _ISO, _NIST = "SOC 2", "ISO/IEC 27001:2022 Annex A", "NIST SP 800-53 Rev. 5"

# Each topic's tables, then its controls in the three frameworks.
_TOPICS = {
    "Who has which access": (
        "roles audit",
        ("CC6.1 CC6.2 CC6.3", "A.5.15 A.5.18", "AC-2 AC-6"),
    ),
    "Privileged and emergency access": (
        "grants grant_events grant_actions exceptions",
        ("CC6.1 CC6.3", "A.8.2", "AC-2 AC-6"),
    ),
    "Boundaries, and tests of them": (
        "policy_versions confirmations probes events",
        ("CC6.6 CC6.7 CC6.8", "A.8.12 A.8.20 A.8.29", "AC-3 SC-7 SC-39 SI-6"),
    ),
    "Monitoring and its review": (
        "alerts reviews events gaps",
        ("CC7.1 CC7.2", "A.8.15 A.8.16", "AU-2 AU-6 CA-7 SI-4"),
    ),
    "Response to incidents": (
        "alerts alert_timeline toggles confirmations",
        ("CC7.3 CC7.4 CC7.5", "A.5.25 A.5.26 A.5.27", "IR-4 IR-5"),
    ),
    "Changes, and the second person": (
        "changes policy_versions approvals deploys exceptions",
        ("CC8.1", "A.5.3 A.8.9 A.8.32", "AC-5 CM-3 CM-5"),
    ),
    "Protection and retention of records": (
        "audit retention holds gaps",
        ("CC7.2", "A.5.28 A.5.33 A.8.10", "AU-9 AU-10 AU-11"),
    ),
}


class Pointer(Struct, frozen=True):
    framework: str
    control: str
    topic: str
    files: list[str]


def topics(tables: Collection[str]) -> Iterator[tuple[str, list[str], tuple[str, str, str]]]:
    """Each with those of its tables that the pack has, and its controls by framework."""
    for topic, (names, controls) in _TOPICS.items():
        yield topic, [name for name in names.split() if name in tables], controls


def pointers(tables: Collection[str]) -> Iterator[Pointer]:
    for place, framework in enumerate((_SOC, _ISO, _NIST)):
        for topic, names, controls in topics(tables):
            for control in controls[place].split():
                yield Pointer(framework, control, topic, [f"tables/{name}.csv" for name in names])
