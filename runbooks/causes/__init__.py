"""Which change is behind a finding, and which toggle would stop it."""
