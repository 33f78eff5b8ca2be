"""The table of toggle kinds, from which checks, forms, descriptions and reach all follow."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from django.db import models

from sandwatch.plurals import counted
from trust.errors import Invalid


class Kind(models.TextChoices):
    DISABLE_TOOL = "disable_tool", "Disable a tool"
    RESTRICT_TOOL = "restrict_tool", "Restrict a tool to fewer roles"
    THROTTLE_CALLS = "throttle_calls", "Throttle calls"
    THROTTLE_BYTES = "throttle_bytes", "Throttle bytes sent"
    BLOCK_DESTINATION = "block_destination", "Block a destination"
    CUT_EGRESS = "cut_egress", "Cut all egress"
    INVALIDATE_SESSIONS = "invalidate_sessions", "Invalidate sessions"
    QUARANTINE_RUNNER = "quarantine_runner", "Quarantine a runner"
    STOP_EVERYTHING = "stop_everything", "Stop everything"
    ROTATE_CREDENTIAL = "rotate_credential", "Rotate a credential"


class Terms(Protocol):
    """The arguments of one toggle."""

    @property
    def target(self) -> str: ...
    @property
    def roles(self) -> list[str]: ...
    @property
    def limit(self) -> int | None: ...
    @property
    def session(self) -> str: ...
    @property
    def user(self) -> str: ...


@dataclass(frozen=True)
class Argument:
    # As `set_toggle` and the API call it.
    name: Literal["target", "roles", "limit", "session", "user"]
    label: str
    help: str
    holds: Literal["tool", "host", "fingerprint", "id", "names", "number"]
    required: bool = True


@dataclass(frozen=True, kw_only=True)
class KindSpec:
    kind: Kind
    # What the kind does, for someone who is choosing one.
    help: str
    # What one toggle does, without its scope.
    words: Callable[[Terms], str]
    arguments: tuple[Argument, ...] = ()
    # At least one of these arguments or scopes must be given.
    needs_one_of: tuple[str, ...] = ()
    # The types of event that it bears on. Its arguments narrow these to its reach.
    event_types: tuple[str, ...] = ("tool_call", "egress")
    # Of those, only the ones that name a destination.
    egress_only: bool = False
    # Why it asks for one confirmation; empty if it does not.
    warning: str = ""
    reaches_runners: bool = True
    # A throttle lets some calls through, so an allowed call proves nothing against it.
    absolute: bool = True

    @property
    def label(self) -> str:
        return self.kind.label

    @property
    def needs_confirmation(self) -> bool:
        return bool(self.warning)

    @property
    def target_holds(self) -> str:
        return next((each.holds for each in self.arguments if each.name == "target"), "")


def _sessions(terms: Terms) -> str:
    whose = f" of user {terms.user}" if terms.user else ""
    return f"session {terms.session}{whose}" if terms.session else f"all sessions{whose}"


_TOOL = Argument("target", "Tool", "Its name, as in events.", "tool")
_SPECS = (
    KindSpec(
        kind=Kind.DISABLE_TOOL,
        help="Nobody may call the tool.",
        words=lambda terms: f"Disable {terms.target}",
        arguments=(_TOOL,),
        event_types=("tool_call",),
    ),
    KindSpec(
        kind=Kind.RESTRICT_TOOL,
        help="Only these roles keep the tool. It gives the tool to nobody.",
        words=lambda terms: f"Restrict {terms.target} to {', '.join(terms.roles)}",
        arguments=(_TOOL, Argument("roles", "Roles", "Those that keep the tool.", "names")),
        event_types=("tool_call",),
    ),
    KindSpec(
        kind=Kind.THROTTLE_CALLS,
        help="Each runner refuses calls beyond the limit.",
        words=lambda terms: (
            f"Throttle {terms.target or 'all tools'} "
            f"to {counted(terms.limit or 0, 'call')} a minute"
        ),
        arguments=(
            Argument("target", "Tool", "Leave it out for all tools.", "tool", required=False),
            Argument("limit", "Limit", "Calls a minute, in each process of each runner.", "number"),
        ),
        event_types=("tool_call",),
        absolute=False,
    ),
    KindSpec(
        kind=Kind.THROTTLE_BYTES,
        help="Each runner refuses egress beyond the limit.",
        words=lambda terms: (
            f"Throttle egress to {terms.target or 'any host'} to {terms.limit:,} bytes a minute"
        ),
        arguments=(
            Argument("target", "Host", "Leave it out for all hosts.", "host", required=False),
            Argument(
                "limit", "Limit", "Bytes sent a minute, in each process of each runner.", "number"
            ),
        ),
        egress_only=True,
        absolute=False,
    ),
    KindSpec(
        kind=Kind.BLOCK_DESTINATION,
        help="Nothing may connect to the host or its subdomains.",
        words=lambda terms: f"Block {terms.target}",
        arguments=(Argument("target", "Host", "With a port, only that port.", "host"),),
        egress_only=True,
    ),
    KindSpec(
        kind=Kind.CUT_EGRESS,
        help="Nothing may connect to anywhere. Tools that stay inside the sandbox still run.",
        words=lambda terms: "Cut all egress",
        egress_only=True,
    ),
    KindSpec(
        kind=Kind.INVALIDATE_SESSIONS,
        help="One session, a user's sessions or a tenant's sessions may make no more calls.",
        words=lambda terms: f"Invalidate {_sessions(terms)}",
        arguments=(
            Argument("session", "Session", "One session's id.", "id", required=False),
            Argument("user", "User", "All of this user's sessions.", "id", required=False),
        ),
        needs_one_of=("session", "user", "tenant"),
        warning="Work under way in these sessions is stopped, and lifting does not bring it back.",
    ),
    KindSpec(
        kind=Kind.QUARANTINE_RUNNER,
        help="The runner refuses every call, and goes on reporting.",
        words=lambda terms: "Quarantine all calls",
        needs_one_of=("runner",),
    ),
    KindSpec(
        kind=Kind.STOP_EVERYTHING,
        help="Every call in the scope is refused.",
        words=lambda terms: "Stop all calls",
        warning="Every agent in this scope stops working until the toggle is lifted.",
    ),
    KindSpec(
        kind=Kind.ROTATE_CREDENTIAL,
        help="Your rotation hook is asked to revoke and replace the credential.",
        words=lambda terms: f"Rotate credential {terms.target}",
        arguments=(Argument("target", "Fingerprint", "As in the redaction mark.", "fingerprint"),),
        event_types=(),
        warning="This cannot be undone, and whatever still uses the credential will fail.",
        reaches_runners=False,
    ),
)
KINDS: dict[str, KindSpec] = {spec.kind.value: spec for spec in _SPECS}
NEEDS_CONFIRMATION = frozenset(kind for kind, spec in KINDS.items() if spec.needs_confirmation)


def spec_of(kind: str) -> KindSpec:
    if kind not in KINDS:
        raise Invalid(f"A toggle's kind is one of {', '.join(KINDS)}.")
    return KINDS[kind]
