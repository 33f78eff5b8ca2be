"""A policy in monitor mode reports a kill too. Only the process's exit shows the truth."""

from collections import deque
from collections.abc import Iterator

from ingest.sources.interface import Entry, Parsed
from sandwatch.events import Event

# How long a kill, and all that follows it, waits for the exit. Without one, it is believed.
_MAX_RECORDS = 1000
_MAX_BYTES = 4 * 1024 * 1024


def check_kills(entries: Iterator[Entry]) -> Iterator[Entry]:
    held: deque[Entry] = deque()
    kills: dict[str, deque[Event]] = {}
    size = 0
    try:
        for entry in entries:
            held.append(entry)
            size += _size(entry)
            if kill := _kill_in(entry):
                kills.setdefault(kill.call, deque()).append(kill)
            elif isinstance(entry.outcome, Parsed):
                _check(entry.outcome.event, kills)
            while held and (not kills or len(held) > _MAX_RECORDS or size > _MAX_BYTES):
                size -= _size(oldest := held.popleft())
                _stop_waiting(_kill_in(oldest), kills)
                yield oldest
    except Exception:
        yield from held  # What came before a file broke off is kept.
        raise
    yield from held


def _kill_in(entry: Entry) -> Event | None:
    event = entry.outcome.event if isinstance(entry.outcome, Parsed) else None
    is_kill = event and event.call and event.attributes.get("action") == "KPROBE_ACTION_SIGKILL"
    return event if is_kill else None


def _check(event: Event, kills: dict[str, deque[Event]]) -> None:
    if event.attributes["kind"] != "process_exit":
        return
    for kill in kills.pop(event.call, ()):
        if event.attributes.get("signal") != "SIGKILL":
            kill.decision = "allow"
            kill.attributes["would_deny"] = kill.reason or "SIGKILL"


def _stop_waiting(kill: Event | None, kills: dict[str, deque[Event]]) -> None:
    if kill and (waiting := kills.get(kill.call)) and waiting[0] is kill:
        waiting.popleft()
        if not waiting:
            del kills[kill.call]


def _size(entry: Entry) -> int:
    return len(entry.record.raw) if entry.record else 0
