"""The runbooks, and following one for an alert."""
