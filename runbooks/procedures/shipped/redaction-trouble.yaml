title: Redaction failing or finding too much
summary: Fields cannot be scanned, runners send secrets uncleaned, or far more events hold secrets than usual.
detectors: [redaction_failing, secret_detections]
steps:
  - title: Find where it comes from
    check: alert
    text: Look for one tool, session or runner. A dump of an environment or a key file is the usual cause of both many findings and failed fields.
  - title: End a session that is dumping secrets
    action: {kind: invalidate_sessions, session: $session}
  - title: Treat a failed field as leaked
    check: {redaction: failed}
    text: Such a field was dropped whole, so not all of its credentials are in the [register](/secrets). Rotate everything that its source holds.
  - title: Update runners that miss secrets
    check: {redaction: missed}
    text: The server cleaned these, but they crossed the network and may be in the runner's spool or logs. Upgrade its client.
  - title: Rescan after changing the rules
    text: |
      If you added a plugin or upgraded, clean what is already stored:

      ```sh
      sandwatch rescan --dry-run
      sandwatch rescan
      ```
