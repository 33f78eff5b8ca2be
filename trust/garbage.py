"""Python's collector, set for a process that handles events by the thousand."""

import gc

_ALLOCATIONS_PER_COLLECTION = 50_000


def collect_less_often() -> None:
    """Call it once all is loaded. By default it would walk each batch, and all code, many times."""
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
