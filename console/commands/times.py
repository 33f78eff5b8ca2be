from datetime import datetime

from console.commands.install import fail
from ingest.sources.times import TIME_FORMS, read_time


def time_option(option: str, text: str) -> datetime | None:
    return (read_time(text) or fail(f"{option} must be {TIME_FORMS}.")) if text else None
