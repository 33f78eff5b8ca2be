"""The desired state: all that the runners of one fleet must obey, signed as a whole."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec

from sandwatch.policy.bundle import Bundle
from sandwatch.signatures import SignatureError, Signed, verify

STATE_TYPE = "application/vnd.sandwatch.state.v1+json"

DISABLE_TOOL = "disable_tool"
RESTRICT_TOOL = "restrict_tool"
THROTTLE_CALLS = "throttle_calls"
THROTTLE_BYTES = "throttle_bytes"
BLOCK_DESTINATION = "block_destination"
CUT_EGRESS = "cut_egress"
INVALIDATE_SESSIONS = "invalidate_sessions"
QUARANTINE_RUNNER = "quarantine_runner"
STOP_EVERYTHING = "stop_everything"

Mode = Literal["observe", "enforce"]
Moment = Annotated[datetime, msgspec.Meta(tz=True)]


class StateRefused(ValueError):
    """A state must not be obeyed; the message says why."""


class Restriction(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A toggle as runners see it. An empty `fleet`, `tenant` or `runner` stands for all."""

    id: str
    kind: str
    # A tool, or a host as `hosts.normalise_target` spells it. Empty in a throttle of everything.
    target: str = ""
    fleet: str = ""
    tenant: str = ""
    runner: str = ""
    # Those that keep a restricted tool.
    roles: tuple[str, ...] = ()
    # A throttle's calls, or bytes out, a minute.
    limit: int | None = None
    # Whose sessions are invalid. With neither, the tenant's.
    session: str = ""
    user: str = ""
    # When they were invalidated. A call that says that its session began later is spared.
    started_before: Moment | None = None
    expires_at: Moment | None = None

    def binds(self, runner: str) -> bool:
        return self.runner in ("", runner)

    def in_force(self, time: datetime) -> bool:
        return self.expires_at is None or time < self.expires_at


class Grant(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """More tools and hosts for one user or session, for a while."""

    id: str
    user: str = ""
    session: str = ""
    tenant: str = ""
    tools: tuple[str, ...] = ()
    # Spelled as in a bundle's `egress`.
    hosts: tuple[str, ...] = ()
    expires_at: Moment


class Policy(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Such as `default@7`.
    label: str
    bundle: Bundle


class State(msgspec.Struct, frozen=True, kw_only=True):
    fleet: str
    revision: int
    toggles: tuple[Restriction, ...] = ()
    policy: Policy | None = None
    mode: Mode = "observe"
    grants: tuple[Grant, ...] = ()


@dataclass(frozen=True)
class VerifiedState:
    state: State
    signed: Signed
    hash: str
    # Fields of a later version. They may restrict something, so they cannot be passed over.
    unknown_fields: frozenset[str]
    # Why the policy was left out of `state`. The toggles must be obeyed all the same.
    policy_error: str = ""


def state_hash(signed: Signed) -> str:
    return hashlib.sha256(signed.envelope.payload).hexdigest()


def verify_state(signed: Signed, *, root_hash: str, fleet: str) -> VerifiedState:
    try:
        payload = verify(signed, root_hash=root_hash, purpose="state", payload_type=STATE_TYPE)
        document = msgspec.json.decode(payload, type=dict[str, Any])
        state = msgspec.convert(document | {"policy": None}, State)
    except SignatureError as error:
        raise StateRefused(str(error)) from None
    except msgspec.DecodeError as error:
        raise StateRefused(f"the state cannot be read: {error}") from None
    if state.fleet != fleet:
        raise StateRefused(f"the state is for fleet {state.fleet}, not {fleet}")
    try:
        policy, policy_error = msgspec.convert(document.get("policy"), Policy | None), ""
    except msgspec.ValidationError as error:
        policy, policy_error = None, str(error)
    # An unknown field may be a condition of its grant.
    pairs = zip(state.grants, document.get("grants", ()), strict=True)
    grants = tuple(grant for grant, given in pairs if not _unknown(given, Grant))
    state = msgspec.structs.replace(state, policy=policy, grants=grants)
    return VerifiedState(state, signed, state_hash(signed), _unknown_fields(document), policy_error)


def _unknown_fields(document: dict[str, Any]) -> frozenset[str]:
    return frozenset(_unknown(document, State)).union(
        f"{part}.{name}"
        for part, shape in (("toggles", Restriction), ("grants", Grant))
        for item in document.get(part, ())
        for name in _unknown(item, shape)
    )


def _unknown(given: dict[str, Any], shape: type[msgspec.Struct]) -> set[str]:
    return given.keys() - shape.__struct_fields__
