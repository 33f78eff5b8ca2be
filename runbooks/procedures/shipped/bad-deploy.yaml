title: Bad deploy
summary: A policy or prompt change broke work, or left a gate open. Go back first and understand it afterwards.
detectors: [vanished_denials]
causes: [deploy, version]
steps:
  - title: Read the change
    text: |
      Compare the diff under **Cause** with what the alert found. Timing alone is weak evidence; runners on the older version being normal is strong.

      If events name a version that was not deployed from here, find who ships it: only they can roll it back.
  - title: See what the new version denies
    check: {policy: $policy, decision: deny}
    text: Ordinary work being refused means that it is too tight. No denials where there used to be some means that a gate is open.
  - title: Undo the deploy
    text: Use the button under **Cause**. It takes one person, and says what it reopens. If the deploy closed a hole, disable that tool with a toggle first, since toggles outlast a rollback.
  - title: Wait for every runner to confirm
    text: A runner that has not confirmed still decides by the bad version. Find it on the [Fleet](/fleet) page, and quarantine it if it does not follow.
  - title: Review what was allowed meanwhile
    check: {policy: $policy, decision: allow}
    text: If the deploy widened anything, look for calls and destinations that the old version would have refused, and open an alert for any that did harm.
  - title: Fix it and deploy again
    text: Tell the author. Read the replay of the corrected version before it is approved, and try it on a small fleet first. The undo waits in [Approvals](/approvals) for a second person's review.
