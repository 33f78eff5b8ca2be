"""The runner's local HTTP API."""
