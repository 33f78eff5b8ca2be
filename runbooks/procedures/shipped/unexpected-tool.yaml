title: Tool call from a caller that makes none
summary: A session, user or endpoint that only ever talked has begun to act. Either a feature was released or the agent was talked into it.
signals: [unexpected_tool]
steps:
  - title: Read the call and what led to it
    check: {session: $session}
    hours_before: 1
    text: Did the user ask for this, or did it follow a retrieved document or a tool's result? If it followed, use **Prompt injection**.
  - title: See whether others began too
    check: {endpoint: $endpoint, type: tool_call}
    hours_before: 24
    text: Many users beginning at once is a release. Confirm that with the endpoint's owner, and resolve as *expected*.
  - title: End the session
    action: {kind: invalidate_sessions, session: $session}
  - title: Undo what the tool did
    text: Reverse any write, message or payment that nobody asked for, and tell the user.
  - title: Take the tool from the role
    text: If $role has no need of $tool, narrow the bundle on [Policies](/policies). Narrowing needs no approval.
