title: Spike in denials
summary: Policy is holding, but something is pushing against it. Find out whether it is an attack, a broken agent or a rule that is too tight.
signals: [deny_rate]
steps:
  - title: Read what was denied
    check: alert
    text: |
      Open a few denials and compare their excerpts.

      - The same call again and again is an agent stuck in a loop.
      - Ordinary work, refused for many tenants at once, is a rule or a prompt that changed.
      - Calls that differ a little each time, from few sessions, are someone looking for a gap.
  - title: See whether any of it got through
    check: {tool: $tool, role: $role, decision: allow}
    text: A denial did no harm. An allowed call among them may have, so read what it did.
  - title: Disable the tool
    action: {kind: disable_tool, target: $tool}
    text: Do this if the calls look like probing. It also stops the roles that may use $tool, so for a mere loop prefer the next step.
  - title: Or throttle it
    action: {kind: throttle_calls, target: $tool, limit: 10}
    text: This slows a loop and lets other work go on.
  - title: Tell the agent's owner
    text: Send them this alert and one denied call. If the call should have been allowed, they ask for it in the bundle; do not widen policy to quieten an alert.
  - title: Lift the toggle once the cause is fixed
    text: Watch the chart for five minutes afterwards. Resolve as *expected* only if this rate is the new normal, since it then becomes the baseline.
