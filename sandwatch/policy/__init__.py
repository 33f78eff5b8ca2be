"""Bundles, the changes between them, and deciding whether a call may run."""
