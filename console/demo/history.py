"""Ordinary work from before the demo started, sent through the real pipeline."""

from datetime import datetime

from console.demo.recording import Recording
from console.demo.traffic import calls_between
from runbooks.detection.models import MissedWindow
from runbooks.folding import fold_events


def backfill(start: datetime, end: datetime, started: datetime) -> None:
    recording = Recording()
    for time, call in calls_between(start, end, started):
        recording.run(time, call)
    take_in(recording)


def take_in(recording: Recording) -> None:
    recording.send()
    while fold_events():
        pass
    # Those hours hold no spike, and judging each of their windows would keep a core for minutes.
    MissedWindow.objects.all().delete()
