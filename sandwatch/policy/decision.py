"""The one function that says whether a call may run. It reads no clock, file or network."""

from dataclasses import dataclass

from sandwatch.control.state import DISABLE_TOOL, State

# By kind of toggle: the reason that its denials carry.
DENY_REASONS = {DISABLE_TOOL: "tool_disabled"}
ENFORCED_KINDS = tuple(DENY_REASONS)
# The same for every cause, so that a refusal teaches a prober nothing.
REFUSAL_MESSAGE = "This action is not available right now."


@dataclass(frozen=True, kw_only=True)
class Call:
    tool: str
    runner: str = ""
    tenant: str = ""


@dataclass(frozen=True)
class Verdict:
    allowed: bool
    # A code for the log. Never show it to the end user or the model.
    reason: str = ""

    @property
    def message(self) -> str:
        """What to tell the end user or the model."""
        return "" if self.allowed else REFUSAL_MESSAGE

    def __bool__(self) -> bool:
        # Without this, `if verdict:` would let every call through.
        return self.allowed


ALLOWED = Verdict(True)


def decide(state: State, call: Call) -> Verdict:
    for toggle in state.toggles:
        in_scope = toggle.binds(call.runner) and toggle.tenant in ("", call.tenant)
        if in_scope and toggle.kind == DISABLE_TOOL and toggle.target == call.tool:
            return Verdict(False, DENY_REASONS[toggle.kind])
    return ALLOWED
