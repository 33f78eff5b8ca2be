title: Unhealthy runner
summary: A runner is silent, loses events, keeps bad time or does not obey. Until it is well, you can neither see nor stop what it runs.
signals: [runner_health]
steps:
  - title: See how many are affected
    text: Open [Fleet](/fleet). If all went quiet together, suspect the network, the proxy or the console before the runners. If they were shut down on purpose, retire them.
  - title: Read its last events
    check: {runner: $runner}
    hours_before: 1
    text: Silence right after blocked system calls or attempts on internal addresses may be an attacker's doing. Follow **Sandbox escape** then.
  - title: Quarantine it
    action: {kind: quarantine_runner, runner: $runner}
    text: A silent runner obeys as soon as it is back. One that has allowed calls against a toggle cannot be trusted to, so stop it on its host.
  - title: Repair it on its host
    text: |
      - **Silent:** is the process running, can it reach the console, and was its token revoked?
      - **Gaps or drops:** is the disk that holds its spool full?
      - **Clock skew:** is time synchronisation running? Grants and toggles expire by its clock.
      - **Stale or failing state:** its error is on the Fleet page. An old client refuses what it does not know.
  - title: Confirm that it has caught up
    text: It should show the fleet's latest revision. Lift the quarantine, and note here for how long its events are missing.
