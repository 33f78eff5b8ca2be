"""The runbooks themselves, and who did which of their steps."""
