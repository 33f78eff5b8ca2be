"""The desired state: all that the runners of one fleet must obey, signed as a whole."""

import hashlib
from dataclasses import dataclass
from typing import Any

import msgspec

from sandwatch.signatures import SignatureError, Signed, verify

STATE_TYPE = "application/vnd.sandwatch.state.v1+json"
DISABLE_TOOL = "disable_tool"


class StateRefused(ValueError):
    """A state must not be obeyed; the message says why."""


class Restriction(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A toggle as runners see it. An empty `fleet`, `tenant` or `runner` stands for all."""

    id: str
    kind: str
    target: str = ""
    fleet: str = ""
    tenant: str = ""
    runner: str = ""

    def binds(self, runner: str) -> bool:
        return self.runner in ("", runner)


class State(msgspec.Struct, frozen=True, kw_only=True):
    fleet: str
    revision: int
    toggles: tuple[Restriction, ...] = ()


@dataclass(frozen=True)
class VerifiedState:
    state: State
    signed: Signed
    hash: str
    # Fields of a later version. They may restrict something, so they cannot be passed over.
    unknown_fields: frozenset[str]


def state_hash(signed: Signed) -> str:
    return hashlib.sha256(signed.envelope.payload).hexdigest()


def verify_state(signed: Signed, *, root_hash: str, fleet: str) -> VerifiedState:
    try:
        payload = verify(signed, root_hash=root_hash, purpose="state", payload_type=STATE_TYPE)
        document = msgspec.json.decode(payload)
        state = msgspec.convert(document, State)
    except SignatureError as error:
        raise StateRefused(str(error)) from None
    except msgspec.DecodeError as error:
        raise StateRefused(f"the state cannot be read: {error}") from None
    if state.fleet != fleet:
        raise StateRefused(f"the state is for fleet {state.fleet}, not {fleet}")
    return VerifiedState(state, signed, state_hash(signed), _unknown_fields(document))


def _unknown_fields(document: dict[str, Any]) -> frozenset[str]:
    in_toggles = {name for toggle in document.get("toggles", ()) for name in toggle}
    return frozenset(document.keys() - State.__struct_fields__).union(
        f"toggles.{name}" for name in in_toggles.difference(Restriction.__struct_fields__)
    )
