title: Calls stopped at resource limits
summary: Many calls ran out of time, memory, disk or processes. The limits held; find out who is hitting them and why.
signals: [resource_limit]
steps:
  - title: See which limit, and whose calls
    check: alert
    text: One session hitting the process or CPU limit suggests a fork bomb or mining. One runner suggests a sick host. Many tenants suggest that a limit or an image changed.
  - title: Look for blocked system calls
    check: {type: syscall, decision: deny}
    text: Calls such as `ptrace`, `mount`, `unshare` or `bpf` from the same session are an attempt to get out. Follow **Sandbox escape**.
  - title: End an abusive session
    action: {kind: invalidate_sessions, session: $session}
  - title: Throttle the tenant if others suffer
    action: {kind: throttle_calls, tenant: $tenant, limit: 30}
  - title: Fix the workload or the limit
    text: Tell the workload's owner. If the work is proper and the limit too low, raise it in the bundle, which takes an approver.
