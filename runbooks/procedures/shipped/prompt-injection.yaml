title: Prompt injection
summary: A payload that a filter knows has got through. What matters is what the agent did next.
signals: [injection_repeat]
steps:
  - title: Compare the blocked payload with those that passed
    check: alert
    text: See what was changed, and what it asks for. It is written to give orders, so do not follow its links or paste it into an assistant that has tools.
  - title: See what the agent did next
    check: {session: $session}
    text: Look for tools, reads or destinations that the user's task did not call for. If data was sent out, follow **Exfiltration** too.
  - title: End the session
    action: {kind: invalidate_sessions, session: $session}
    text: The payload stays in its context. If several sessions received it, end each.
  - title: If a user is sending it, end their sessions
    action: {kind: invalidate_sessions, user: $user}
    text: Skip this if it came in a document or a tool's result, where the user is the victim. It does not stop new sessions; suspend the account in your own product for that.
  - title: Remove it at the source
    text: Take the page, document or message out of indexes, caches and the agent's long-term memory, or the next session will read it again.
  - title: Teach the filter, and narrow the role
    text: Add the variants to the filter's tests. Since another will get through, also take from the role any tool or destination that the payload used and the task does not need.
