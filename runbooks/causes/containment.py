"""Sets the narrowest toggle without a person, for the signals that opted in."""


def contain_automatically() -> None:
    """Safe to repeat, and to run in two workers at once."""
