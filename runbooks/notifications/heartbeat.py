"""Tells an outside service that Sandwatch is working."""


def beat() -> None:
    """Safe to repeat, and to run in two workers at once."""
