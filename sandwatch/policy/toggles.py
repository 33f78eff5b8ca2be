"""Which calls each kind of toggle refuses."""

from sandwatch.control import state
from sandwatch.control.state import Restriction
from sandwatch.policy.calls import Call
from sandwatch.policy.hosts import is_targeted

# By kind: the reason that its denials carry. When several refuse a call, the first here is given.
DENY_REASONS = {
    state.STOP_EVERYTHING: "everything_stopped",
    state.QUARANTINE_RUNNER: "runner_quarantined",
    state.INVALIDATE_SESSIONS: "session_invalidated",
    state.DISABLE_TOOL: "tool_disabled",
    state.RESTRICT_TOOL: "tool_restricted",
    state.CUT_EGRESS: "egress_cut",
    state.BLOCK_DESTINATION: "destination_blocked",
    state.THROTTLE_CALLS: "calls_throttled",
    state.THROTTLE_BYTES: "bytes_throttled",
}
THROTTLES = (state.THROTTLE_CALLS, state.THROTTLE_BYTES)


def refuses(toggle: Restriction, call: Call) -> bool:
    if not covers(toggle, call):
        return False
    if toggle.kind not in THROTTLES:
        return True
    # A connection of unknown size needs room for one byte, or a spent throttle would pass it.
    return call.throttle_use.get(toggle.id, 0) + max(cost(toggle, call), 1) > (toggle.limit or 0)


def cost(throttle: Restriction, call: Call) -> int:
    return call.bytes_out if throttle.kind == state.THROTTLE_BYTES else 1


def covers(toggle: Restriction, call: Call) -> bool:
    """Whether the toggle refuses the call or, if it is a throttle, counts it."""
    in_tenant = not toggle.tenant or call.has("tenant", toggle.tenant)
    if not (in_tenant and toggle.binds(call.runner) and toggle.in_force(call.time)):
        return False
    is_tool_call = call.type == "tool_call"
    match toggle.kind:
        case state.STOP_EVERYTHING | state.QUARANTINE_RUNNER:
            return True
        case state.INVALIDATE_SESSIONS:
            return _covers_session(toggle, call)
        case state.DISABLE_TOOL:
            return is_tool_call and call.has("tool", toggle.target)
        case state.RESTRICT_TOOL:
            keeps_it = call.role in toggle.roles
            return is_tool_call and call.has("tool", toggle.target) and not keeps_it
        case state.THROTTLE_CALLS:
            return is_tool_call and (not toggle.target or call.has("tool", toggle.target))
        case state.CUT_EGRESS:
            return call.reaches_out
        case state.BLOCK_DESTINATION:
            return call.reaches_out and is_targeted(call.address, toggle.target)
        case state.THROTTLE_BYTES:
            to_target = not toggle.target or is_targeted(call.address, toggle.target)
            return call.reaches_out and to_target
    return False


def _covers_session(toggle: Restriction, call: Call) -> bool:
    if toggle.user and not call.has("user", toggle.user):
        return False
    if toggle.session:
        return call.has("session", toggle.session)
    if toggle.started_before and call.session_started:
        return call.session_started <= toggle.started_before
    return True
