"""What OpenTelemetry's conventions and the coding agents call our fields."""

from collections.abc import Mapping
from typing import Any

from ingest.sources.addresses import joined
from ingest.sources.fields import fitting

_Names = Mapping[str, tuple[str, ...]]

_COMMON: _Names = {
    "id": ("log.record.uid",),
    "session": ("session.id", "gen_ai.conversation.id", "conversation.id", "mcp.session.id"),
    "user": ("user.id", "enduser.id", "user.account_id"),
    "tenant": ("tenant.id",),
    "sandbox": ("sandbox.id", "container.id", "k8s.pod.name"),
}
_TOOL_SPAN: _Names = {
    "tool": ("gen_ai.tool.name",),
    "call": ("gen_ai.tool.call.id",),
    "excerpt": ("gen_ai.tool.call.arguments",),
    "reason": ("error.type",),
}
_AGENT_TOOL: _Names = {
    "tool": ("tool_name", "function_name"),
    "call": ("tool_use_id", "call_id", "tool.call_id"),
    "reason": ("network.policy.reason", "outcome", "source", "error_type"),
    "excerpt": ("tool_input", "tool_parameters", "arguments", "function_args"),
}
_AGENTS = ("claude_code.", "codex.", "gemini_cli.")
_AGENT_TYPES = {
    "claude_code.tool_decision": "tool_call",
    "claude_code.tool_result": "tool_result",
    "codex.tool_decision": "tool_call",
    "codex.tool_result": "tool_result",
    "codex.sandbox_outcome": "tool_result",
    "codex.network_proxy.policy_decision": "egress",
    "gemini_cli.tool_call": "tool_call",
}
_AGENT_ALLOWS = ("accept", "auto_accept", "modify", "approved", "allow")
_AGENT_DENIES = ("reject", "denied", "deny", "abort")


def common_fields(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return _pick(_COMMON, attributes)


def tool_span_fields(name: str, attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Of a GenAI or MCP tool span. Neither convention has a verdict: an error is no denial."""
    operation, _, target = name.partition(" ")
    said = (attributes.get("gen_ai.operation.name"), attributes.get("mcp.method.name"), operation)
    if "execute_tool" not in said and "tools/call" not in said:
        return {}
    fields = {"type": "tool_call", "tool": target, **_pick(_TOOL_SPAN, attributes)}
    return fields | _server(attributes)


def agent_event_name(attributes: Mapping[str, Any], *others: Any) -> str:
    """Each coding agent puts its event's full name in another place."""
    names = [attributes.get("event.name"), *others]
    if attributes.get("service.name") == "claude-code" and names[0]:
        names.append(f"claude_code.{names[0]}")
    return next((name for name in names if isinstance(name, str) and name.startswith(_AGENTS)), "")


def agent_fields(name: str, attributes: Mapping[str, Any]) -> dict[str, Any]:
    if name not in _AGENT_TYPES:
        return {}
    fields = {"type": _AGENT_TYPES[name], **_pick(_AGENT_TOOL, attributes), **_server(attributes)}
    # A result may repeat the decision, which must count once.
    if fields["type"] != "tool_result":
        verdict = str(attributes.get("decision", attributes.get("network.policy.decision"))).lower()
        if verdict.startswith(_AGENT_ALLOWS + _AGENT_DENIES):
            fields["decision"] = "allow" if verdict.startswith(_AGENT_ALLOWS) else "deny"
    # Gemini CLI's `decision` is the person's. What its policy engine refuses is an error.
    if name == "gemini_cli.tool_call" and attributes.get("error_type") == "policy_violation":
        fields["decision"] = "deny"
    return fields


def _server(attributes: Mapping[str, Any]) -> dict[str, Any]:
    address = joined(attributes.get("server.address"), attributes.get("server.port"))
    return {"destination": address} if address else {}


def _pick(names: _Names, attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {
        field: value
        for field, keys in names.items()
        for key in reversed(keys)
        if (value := fitting(field, attributes.get(key))) is not None
    }
