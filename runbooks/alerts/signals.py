"""The signals that an alert can have."""

SIGNALS = {
    "deny_rate": "Deny rate",
    "secret_leak": "Secret leak",
    "egress": "Egress",
    "tool_mix": "Tool mix",
    "tool_sequence": "Tool sequence",
    "unexpected_tool": "Unexpected tool",
    "cross_tenant": "Cross-tenant access",
    "injection_repeat": "Repeated injection",
    "sensitive_retrieval": "Sensitive retrieval",
    "resource_limit": "Resource limits",
    "boundary_probe": "Boundary probe",
    "runner_health": "Runner health",
    "break_glass": "Break-glass",
    "role_change": "Role change",
    "token_expiry": "Token expiry",
    "custom_rule": "Custom rule",
    "manual": "Opened by hand",
}
# These watch people, so the people who are watched cannot silence them.
NEVER_SILENCED = ("break_glass", "role_change", "manual")
