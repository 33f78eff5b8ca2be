class Unverified(Exception):
    """Evidence does not hold; the message says where and why."""
