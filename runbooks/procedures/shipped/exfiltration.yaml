title: Exfiltration
summary: Data may be leaving for a place that it should not. Close the way out first; a block is easy to lift.
signals: [egress, tool_sequence]
steps:
  - title: See what was sent, and to where
    check: alert
    text: Note the destinations and the bytes. Long or ever-changing host names carry data even when the request is denied, since the look-up has left. Do not open the destination in your own browser.
  - title: Block the destination
    action: {kind: block_destination, target: $domain}
    text: This covers its subdomains. Look at its reach first if it is a service that your own agents use.
  - title: End the session
    action: {kind: invalidate_sessions, session: $session}
    text: A session that is blocked from one host will try another.
  - title: If it moves on, cut the tenant's egress
    action: {kind: cut_egress, tenant: $tenant}
    text: Tools that stay inside the sandbox keep working.
  - title: List what the session had read
    check: {session: $session}
    hours_before: 24
    text: All that it read before it sent may have left. Note restricted documents and credentials, and the input that came just before its behaviour changed.
  - title: Look for others that used the destination
    check: {q: $domain}
    hours_before: 168
    text: Earlier sessions or other tenants mean that this is older or wider than the alert says.
  - title: Tell the data's owner
    text: If customer or personal data left, **Escalate** and bring in whoever decides on notification now, as legal deadlines can run from discovery. Rotate each credential that it read.
  - title: Close the route in the bundle
    text: Narrow the egress list or the tool that was used, on [Policies](/policies). Lift the toggles after runners confirm that deploy.
