"""Replays a series from a file through the live spike detector."""
