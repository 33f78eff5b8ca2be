title: Emergency break-glass
summary: Someone took wider rights with no approver. Make sure that it is really them, and really an emergency.
signals: [break_glass]
steps:
  - title: Reach the holder another way
    text: Call them, on a number that you already have. Ask what is broken, what they need and for how long.
  - title: If they do not vouch for it, revoke it
    text: Use **Revoke now** on the alert. Have an admin disable the account on [People](/people), undo each deploy made under the grant, and **Escalate**.
  - title: Watch what is done under it
    check: {grant: $grant}
    text: Compare the calls with the reason given. A grant to deploy makes no events; its deploys are in its log on [Break-glass](/break-glass).
  - title: End it when the work is done
    text: Do not leave it to run out. Check that every runner confirms the revocation.
  - title: Ask an approver to review it
    text: It stays open in [Approvals](/approvals) until someone other than its holder has read the log.
