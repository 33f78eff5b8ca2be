"""Replays the past through a detector with other thresholds."""


def run_previews() -> None:
    """Safe to repeat, and to run in two workers at once."""
