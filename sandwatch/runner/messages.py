"""A call, and what becomes of it."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from sandwatch.control.state import Moment
from sandwatch.runner.artifacts import Artifact

Id = Annotated[str, Meta(max_length=256)]
RequiredId = Annotated[str, Meta(min_length=1, max_length=256)]

# The runner's own reasons to refuse a call.
UNKNOWN_TOOL = "unknown_tool"
INVALID_ARGUMENTS = "invalid_arguments"
ARTIFACT_NOT_FOUND = "artifact_not_found"
ISOLATION_UNAVAILABLE = "isolation_unavailable"
CREDENTIAL_UNAVAILABLE = "credential_unavailable"
OVERLOADED = "overloaded"
PROBE_FAILED = "probe_failed"
RUNNER_STOPPING = "runner_stopping"


class Request(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    tool: RequiredId
    arguments: dict[str, Any] = {}
    # Budgets and artifacts belong to it.
    session: RequiredId
    session_started: Moment | None = None
    tenant: Id = ""
    project: Id = ""
    user: Id = ""
    role: Id = ""
    endpoint: Id = ""
    # From an earlier refusal of this very call, once a person has approved it.
    confirmation: Id = ""

    def caller(self) -> dict[str, Any]:
        """As the fields of an event."""
        fields = structs.asdict(self)
        return {name: fields[name] for name in fields if name not in ("arguments", "confirmation")}


class Result(Struct, frozen=True, kw_only=True):
    call: str
    status: Literal["completed", "stopped", "refused"]
    # A code for the log, and what the operator can do. Show neither to the model.
    reason: str = ""
    remedy: str = ""
    # For the end user or the model.
    message: str = ""
    # To be approved, when the reason is that one is required.
    confirmation: str = ""
    exit_code: int | None = None
    stdout: str = ""
    stderr: str = ""
    blocked_syscalls: list[str] = []
    artifacts: list[Artifact] = []
    # By name, why a file was not kept.
    rejected_files: dict[str, str] = {}


class Refusal(Exception):
    def __init__(self, reason: str, *, message: str = "", remedy: str = "") -> None:
        super().__init__(reason)
        self.reason, self.message, self.remedy = reason, message, remedy
