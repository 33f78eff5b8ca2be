"""The boundaries, described as Sandwatch enforces them. Owners may reword the descriptions."""

from dataclasses import dataclass

from trust.errors import Invalid

_UNDO = "Undo the deploy, or roll back to an earlier version."
_WIDEN = "A wider bundle, which a second person approves."
_GRANT = "A break-glass grant for one user or session, reviewed afterwards."


@dataclass(frozen=True, kw_only=True)
class Boundary:
    key: str
    label: str
    gate: str
    rollback: str = _UNDO
    exception_path: str = _WIDEN
    # How old evidence may be and still count as recent.
    evidence_days: int = 7
    # The names of the probes that test it.
    probes: tuple[str, ...] = ()


BOUNDARIES = (
    Boundary(
        key="filesystem",
        label="Filesystem",
        gate="A sandbox sees only the paths in the bundle's filesystem lists.",
        probes=("host_path",),
    ),
    Boundary(
        key="network",
        label="Network",
        gate="A destination must be on the bundle's egress list.",
        rollback=f"Cut egress or block a destination with a toggle. {_UNDO}",
        exception_path=_GRANT,
        probes=("metadata",),
    ),
    Boundary(
        key="syscalls",
        label="Syscalls",
        gate="The bundle's seccomp profile refuses all other system calls.",
        probes=("forbidden_syscall",),
    ),
    Boundary(
        key="resources",
        label="Resources",
        gate="The bundle caps each call's time, memory, disk, files, processes and output.",
        probes=("disk_quota", "process_limit", "output_limit"),
    ),
    Boundary(
        key="tool_scopes",
        label="Tool scopes",
        gate="A role calls only the tools that the bundle lists for it, at the endpoints listed.",
        rollback=f"Disable the tool with a toggle. {_UNDO}",
        exception_path=_GRANT,
    ),
    Boundary(
        key="tenant_separation",
        label="Tenant separation",
        gate="The application denies access to another tenant's resource, and reports it.",
        rollback="End the sessions involved, or disable the tool, with a toggle.",
        exception_path="None.",
    ),
    Boundary(
        key="redaction",
        label="Redaction",
        gate="Secrets are taken out on the runner, and again on the server before any write.",
        rollback="Rotate the credential, and rescan stored events with the corrected rules.",
        exception_path="Mark a credential as a false positive; it is still redacted.",
    ),
    Boundary(
        key="approvals",
        label="Approvals",
        gate="A deploy that widens policy waits for a second person.",
        exception_path="Deploying alone under break-glass, flagged until someone else ratifies it.",
        evidence_days=90,
    ),
    Boundary(
        key="break_glass",
        label="Break-glass",
        gate="A grant is narrow, ends by itself, and is reviewed by someone else.",
        rollback="Revoke the grant.",
        exception_path="An emergency, which needs no approver and pages everyone.",
        evidence_days=90,
    ),
)


def known_boundary(key: str) -> Boundary:
    for boundary in BOUNDARIES:
        if boundary.key == key:
            return boundary
    raise Invalid(f"A control is one of {', '.join(each.key for each in BOUNDARIES)}.")
