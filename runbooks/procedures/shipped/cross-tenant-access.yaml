title: Cross-tenant access
summary: One tenant's agent reached another's resource, or one session ran under two tenants. One allowed event is a breach until shown otherwise.
signals: [cross_tenant]
steps:
  - title: Confirm that it is real
    check: alert
    text: Compare `tenant` with `resource_tenant`, and see whether it was allowed. Check the resource's true owner in its own system. A shared resource, a renamed tenant or a reused session id looks the same here.
  - title: End the session
    action: {kind: invalidate_sessions, session: $session}
    text: What it read is in its context, and could be repeated in any later answer.
  - title: Disable the tool that crossed
    action: {kind: disable_tool, target: $tool}
    text: This covers only the calling tenant. If the tool itself lacks the check, any tenant can do the same, so disable it for all on [Toggles](/toggles).
  - title: See where the data went
    check: {session: $session}
    hours_before: 1
    text: Look for egress, writes and answers after the read. Clear it from the agent's memory, caches and transcripts, keeping a sealed copy as evidence.
  - title: Look for earlier crossings
    check: {tenant: $tenant, not.resource_tenant: [$tenant, ""]}
    hours_before: 720
  - title: Bring in security and legal
    text: "**Escalate** if anything was allowed. List the other tenant's resources that were reached, and when. Tell neither tenant who the other is."
  - title: Fix the check at the resource
    text: The service that holds the data must take the tenant from the caller's identity, never from an argument that the model writes. Test it with two tenants before lifting the toggle.
