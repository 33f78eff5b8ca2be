"""Early word of a shutdown.

ASGI tells an app only after its open requests have ended, which a long poll would put off.
"""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def on_stop_signal(notify: Callable[[], object]) -> Iterator[None]:
    """Call `notify` ahead of the server's own handlers."""
    # Only the main thread may handle signals.
    on_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    theirs = {int(n): handler for n in numbers if callable(handler := signal.getsignal(n))}

    def handle(number: int, frame: FrameType | None) -> None:
        notify()
        theirs[number](number, frame)

    for number in theirs:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in theirs.items():
            signal.signal(number, handler)
