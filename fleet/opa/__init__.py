"""Open Policy Agent as a runner: signed bundles out, status reports in."""
