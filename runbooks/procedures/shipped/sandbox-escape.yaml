title: Sandbox escape or suspected compromise
summary: Code may be running outside its sandbox. Treat the host, and all that it could read, as the attacker's until shown otherwise.
signals: [boundary_probe]
detectors: [internal_address, blocked_syscalls]
steps:
  - title: Tell an attempt from a success
    check: alert
    text: Denied events show that the boundary held. One that was allowed, or has no decision, may have crossed it. If you cannot tell, assume that it did, and **Escalate**.
  - title: End the session
    action: {kind: invalidate_sessions, session: $session}
  - title: Quarantine the runner
    action: {kind: quarantine_runner, runner: $runner}
    text: It then refuses every tenant's calls and goes on reporting. This relies on the runner obeying, so it is no substitute for the next step.
  - title: Isolate the host from outside
    text: |
      Skip this only if every attempt was denied.

      1. Cut the network of $runner at the firewall or in the cloud's console.
      2. Take a snapshot of its memory and disk. Do not reboot it or sign in to it first.
      3. Keep it from being replaced or deleted by autoscaling.
  - title: Read all that the session did
    check: {session: $session}
    hours_before: 24
    text: Find the input that began it, and each file, credential and address that it reached.
  - title: See who else used the runner
    check: {runner: $runner}
    hours_before: 24
    text: Their data was within reach. A compromised runner can leave events out, so compare with network and host logs that it cannot write to.
  - title: Rotate what the host could read
    text: Have an admin revoke the runner's token on [Tokens](/tokens). If the host holds an enrolment token, it can register under a new name and so leave the quarantine; rotate that token with no overlap, and hand the new one to the other hosts. Rotate the host's cloud role, its mounted secrets and those of every sandbox on it, and look for their use elsewhere.
  - title: Rebuild and probe
    text: Replace the host from a clean, patched image, and test its boundaries before it takes work. Lift the quarantine only then. Other hosts of the same image have the same hole.
