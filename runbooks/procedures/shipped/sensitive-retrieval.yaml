title: Unusual retrieval of restricted documents
summary: A role or endpoint is reading restricted documents that it does not usually read.
signals: [sensitive_retrieval]
steps:
  - title: See which documents were returned
    check: alert
    text: Many callers getting the same few documents points to a wrong label or index. One caller getting many points to someone collecting them.
  - title: Ask the documents' owner
    text: Should $role have these? If so, resolve as *expected*. If you cannot reach the owner, go on.
  - title: End the session
    action: {kind: invalidate_sessions, session: $session}
  - title: See whether they were passed on
    check: {session: $session, not.destination: ""}
    text: If anything was sent out after the retrieval, follow **Exfiltration**.
  - title: Fix the filter in the retrieval service
    text: It must check the caller's rights before it returns a passage. Correct the labels, rebuild the index, and clear cached answers that quote the documents.
