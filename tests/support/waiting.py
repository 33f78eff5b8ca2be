import time


def wait_for(condition, seconds=30):
    """Return the first true result of `condition`, for work done by other threads or processes."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s: {condition}"
        time.sleep(0.05)
    return result
