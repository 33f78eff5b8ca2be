import time
from collections.abc import Iterator
from contextlib import contextmanager

ROWS_PER_STEP = 500

# A kind of data, and how much of it went.
Step = tuple[str, int]


@contextmanager
def paced() -> Iterator[None]:
    """SQLite does not queue its writers, so each write is followed by a gap of its own length."""
    began = time.monotonic()
    yield
    time.sleep(time.monotonic() - began)
