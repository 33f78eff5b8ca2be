"""Messages that time, not a change to an alert, calls for."""


def chase() -> None:
    """Safe to repeat, and to run in two workers at once."""
