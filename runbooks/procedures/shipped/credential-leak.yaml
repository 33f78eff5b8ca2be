title: Credential leak
summary: Redaction kept the secret out of the console, but a sandbox saw it. Revoke it, then find out how it got there.
signals: [secret_leak]
steps:
  - title: See where it was and whether it left
    check: {fingerprint: $fingerprint}
    hours_before: 168
    text: In allowed traffic to an outside host, it is in someone else's hands. Otherwise the model, its provider's logs and the session's user may still have it.
  - title: Revoke it
    action: {kind: rotate_credential, target: $fingerprint}
    text: This calls your rotation hook. Without one, revoke it where it was issued and mark it as rotated on [Secrets](/secrets). If it left, do not wait for its replacement to be rolled out.
  - title: Confirm that the old value is dead
    text: Ask the issuer for its status, and end the sessions and short-lived tokens that were made with it. Never paste the value into a chat or a ticket.
  - title: Look for its use
    text: Read the issuer's access log from the first sighting to the revocation. Look for unknown addresses, and for new keys, users or webhooks that would outlive it. **Escalate** if you find any.
  - title: Close the way in
    text: Find what put it into the sandbox, such as an environment variable, a mounted file or a tool's output. Anything else kept there has leaked too. Give the agent a narrower, short-lived credential.
