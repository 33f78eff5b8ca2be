"""Digests of stored events in the audit log, so that none changes, comes or goes unseen."""
