"""The one function that says whether a call may run. It reads no clock, file or network."""

from dataclasses import dataclass

from sandwatch.control.state import Grant, State
from sandwatch.policy.bundle import Bundle
from sandwatch.policy.calls import Call, call_from_event
from sandwatch.policy.hosts import is_allowed
from sandwatch.policy.toggles import DENY_REASONS, refuses

__all__ = [
    "ALLOWED",
    "DENY_REASONS",
    "ENFORCED_KINDS",
    "REFUSAL_MESSAGE",
    "Call",
    "Verdict",
    "call_from_event",
    "decide",
    "holds",
]

ENFORCED_KINDS = tuple(DENY_REASONS)
# The same for every cause, so that a refusal teaches a prober nothing.
REFUSAL_MESSAGE = "This action is not available right now."

STATE_STALE = "state_stale"
TOOL_NOT_ALLOWED = "tool_not_allowed"
DESTINATION_NOT_ALLOWED = "destination_not_allowed"
BUDGET_EXCEEDED = "budget_exceeded"
CONFIRMATION_REQUIRED = "confirmation_required"


@dataclass(frozen=True)
class Verdict:
    allowed: bool
    # A code for the log. Never show it to the end user or the model.
    reason: str = ""
    # In observe mode: the reason for which the bundle would have denied the call.
    would_deny: str = ""
    # The id of a grant that the caller holds, whether or not this call needed it.
    grant: str = ""

    @property
    def message(self) -> str:
        """What to tell the end user or the model."""
        return "" if self.allowed else REFUSAL_MESSAGE

    @property
    def needs_confirmation(self) -> bool:
        """Nothing else stands in the way: ask a person, then check again as confirmed."""
        return self.reason == CONFIRMATION_REQUIRED

    def __bool__(self) -> bool:
        # Without this, `if verdict:` would let every call through.
        return self.allowed


ALLOWED = Verdict(True)


def decide(state: State, call: Call) -> Verdict:
    """Toggles come first and are always enforced. Then the bundle, as grants widen it."""
    grants = [grant for grant in state.grants if holds(call, grant)]
    naming = [g for g in grants if _gives_tool(g, call) or is_allowed(call.address, g.hosts)]
    grant = (naming or grants)[0].id if grants else ""
    if kinds := {toggle.kind for toggle in state.toggles if refuses(toggle, call)}:
        return Verdict(False, DENY_REASONS[min(kinds, key=ENFORCED_KINDS.index)], grant=grant)
    reason = _objection(state.policy.bundle, grants, call) if state.policy else ""
    if state.mode == "observe":
        return Verdict(True, would_deny=reason, grant=grant)
    return Verdict(not reason, reason, grant=grant)


def _objection(bundle: Bundle, grants: list[Grant], call: Call) -> str:
    is_tool_call = call.type == "tool_call"
    tool = bundle.tools.get(call.tool) if is_tool_call else None
    tags = tool.tags if tool else ()
    stale = bundle.when_stale
    if call.state_age_seconds > stale.after_seconds:
        risky = bool(tags) or call.reaches_out
        if stale.then == "deny_all" or (stale.then == "deny_risky" and risky):
            return STATE_STALE
    listed = tool is not None and tool.admits(call.role, call.endpoint)
    if is_tool_call and not (listed or any(_gives_tool(grant, call) for grant in grants)):
        return TOOL_NOT_ALLOWED
    allowlists = (bundle.egress, *(grant.hosts for grant in grants))
    if call.reaches_out and not any(is_allowed(call.address, hosts) for hosts in allowlists):
        return DESTINATION_NOT_ALLOWED
    if is_tool_call and _is_spent(bundle.calls_per_session, call.session_calls):
        return BUDGET_EXCEEDED
    if tool and _is_spent(tool.calls_per_session, call.session_tool_calls):
        return BUDGET_EXCEEDED
    if "irreversible" in tags and bundle.confirm_irreversible and not call.confirmed:
        return CONFIRMATION_REQUIRED
    return ""


def _is_spent(budget: int | None, calls: int) -> bool:
    return budget is not None and calls >= budget


def holds(call: Call, grant: Grant) -> bool:
    return (
        bool(grant.user or grant.session)
        and grant.user in ("", call.user)
        and grant.session in ("", call.session)
        and grant.tenant in ("", call.tenant)
        and call.time < grant.expires_at
    )


def _gives_tool(grant: Grant, call: Call) -> bool:
    return call.type == "tool_call" and call.tool in grant.tools
