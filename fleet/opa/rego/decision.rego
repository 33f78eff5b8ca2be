# Sandwatch's decision on a tool call, a connection or a session. It mirrors
# sandwatch.policy.decision, and tests hold the two together.
package sandwatch

import rego.v1

import data.sandwatch.hosts
import data.sandwatch.state

# The one rule for other policies to call.
default allow := false

allow if reason == ""

decision := {
	"allow": allow,
	"reason": reason,
	"message": message,
	"would_deny": would_deny,
	"grant": grant,
	"policy": object.get(state, ["policy", "label"], ""),
	"revision": state.revision,
}

reason := "invalid_input" if {
	not well_formed
} else := refusals[0] if {
	count(refusals) > 0
} else := objection if {
	state.mode == "enforce"
} else := ""

message := "" if allow

else := state.refusal_message

default would_deny := ""

would_deny := objection if {
	allow
	state.mode == "observe"
}

# The call

defaults := {
	"type": "", "tool": "", "destination": "", "role": "", "endpoint": "",
	"user": "", "session": "", "session_started": "", "tenant": "",
	"confirmed": false, "session_calls": 0, "session_tool_calls": 0,
}

call[name] := given(name) if some name, _ in defaults

given(name) := input[name] if input[name] != null

else := defaults[name]

call_type := call.type if {
	call.type != ""
} else := "tool_call" if {
	call.tool != ""
} else := "egress" if {
	call.destination != ""
}

# A value of another type would equal no toggle's, and so slip past them all.
well_formed if {
	every name, value in defaults { type_name(call[name]) == type_name(value) }
	call_type in {"tool_call", "egress", "session"}
	not nameless_tool
}

nameless_tool if [call_type, call.tool] == ["tool_call", ""]

reaches_out if call_type == "egress"

reaches_out if call.destination != ""

address := hosts.parse(call.destination)

# Toggles, which come in the order in which their reasons take precedence

refusals := [toggle.reason |
	some toggle in state.toggles
	toggle.tenant in {"", call.tenant}
	not expired(toggle)
	covers(toggle)
]

expired(item) if time.now_ns() >= item.expires_ns

covers(toggle) if toggle.kind in {"stop_everything", "quarantine_runner"}

covers(toggle) if {
	toggle.kind == "invalidate_sessions"
	toggle.user in {"", call.user}
	toggle.session in {"", call.session}
	not spared(toggle)
}

covers(toggle) if {
	toggle.kind in {"disable_tool", "restrict_tool"}
	call_type == "tool_call"
	toggle.target == call.tool
	not call.role in toggle.roles
}

covers(toggle) if {
	toggle.kind == "cut_egress"
	reaches_out
}

covers(toggle) if {
	toggle.kind == "block_destination"
	reaches_out
	targeted(toggle)
}

targeted(_) if not address

targeted(toggle) if hosts.matches(toggle.hosts, address)

spared(toggle) if {
	toggle.session == ""
	call.session_started != ""
	time.parse_rfc3339_ns(call.session_started) > toggle.started_before_ns
}

# Grants

held := [each |
	some each in state.grants
	each.user in {"", call.user}
	each.session in {"", call.session}
	each.tenant in {"", call.tenant}
	not expired(each)
]

gives_tool(each) if {
	call_type == "tool_call"
	call.tool in each.tools
}

names_call(each) if gives_tool(each)

names_call(each) if hosts.matches(each.hosts, address)

default grant := ""

grant := array.concat([each | some each in held; names_call(each)], held)[0].id

# The bundle

objection := "" if {
	not state.policy
} else := "tool_not_allowed" if {
	call_type == "tool_call"
	not tool_allowed
} else := "destination_not_allowed" if {
	reaches_out
	not destination_allowed
} else := "budget_exceeded" if {
	budget_spent
} else := "confirmation_required" if {
	tool.needs_confirmation
	not call.confirmed
} else := ""

tool := state.policy.tools[call.tool] if call_type == "tool_call"

tool_allowed if {
	some role in {call.role, "*"}
	some endpoint in {call.endpoint, "*"}
	endpoint in tool.roles[role]
}

tool_allowed if {
	some each in held
	gives_tool(each)
}

destination_allowed if hosts.matches(state.policy.egress, address)

destination_allowed if {
	some each in held
	hosts.matches(each.hosts, address)
}

budget_spent if {
	call_type == "tool_call"
	call.session_calls >= state.policy.calls_per_session
}

budget_spent if call.session_tool_calls >= tool.calls_per_session
