"""What happens to alerts as time passes."""


def sweep_alerts() -> None:
    """Safe to repeat, and to run in two workers at once."""
