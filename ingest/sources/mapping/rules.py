"""A mapping, and what it does to a record."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
import re2

from ingest.sources.fields import implied_type, is_absent, read_field
from ingest.sources.interface import BadRecord, Parsed, Record, Skipped, Source
from ingest.sources.times import DateOrder
from sandwatch.events import Event

# The source of a mapping that reads its records by itself.
JSON = "json"

_FILTERED = Skipped("A record that the mapping's `only` or `skip` leaves out.")


@dataclass(frozen=True)
class Rule:
    paths: tuple[str, ...] = ()
    match: str = ""
    # By the value in lower case. None empties the field.
    values: dict[str, str | None] = field(default_factory=dict)
    value: str = ""
    default: str = ""


@dataclass(frozen=True)
class Mapping:
    name: str
    source: str
    fields: dict[str, Rule]
    # By path, values in lower case.
    only: dict[str, tuple[str, ...]]
    skip: dict[str, tuple[str, ...]]
    timezone: str
    dates: DateOrder | None

    def as_source(self) -> Source:
        return Source(self._knows, self._read)

    def amend(self, record: Record, parsed: Parsed) -> Parsed | Skipped:
        event = parsed.event
        places = _places(record, event=msgspec.structs.asdict(event))
        if not self._wants(places):
            return _FILTERED
        for name, value in self._values(places, record).items():
            setattr(event, name, _emptied(event, name) if value is None else value)
        for name, rule in self.fields.items():
            if rule.default and is_absent(getattr(event, name)):
                setattr(event, name, read_field(name, rule.default))
        return parsed

    def _knows(self, content: Any) -> bool:
        """Whether an object is the record itself, and no envelope around one."""
        if not isinstance(content, dict):
            return False
        inner = content.get("log") or content.get("message")
        if not isinstance(inner, str):
            return self._finds(inner) <= self._finds(content)
        if not ("{" in inner and inner.rstrip().endswith("}")):
            return True
        # A record's own `message` may hold JSON too. Of a shipper's, only the time would be found.
        return content.keys().isdisjoint(("log", "source_type")) and self._finds(content) > 1

    def _finds(self, content: Any) -> int:
        rules = self.fields.values()
        return sum(any(_at(content, path) is not None for path in rule.paths) for rule in rules)

    def _read(self, record: Record) -> Event | Skipped:
        given, places = record.fields, _places(record)
        if not self._wants(places):
            return _FILTERED
        fields = {name: read_field(name, r.default) for name, r in self.fields.items() if r.default}
        fields |= self._values(places, record)
        fields = {name: value for name, value in fields.items() if value is not None}
        if "time" not in fields:
            raise BadRecord("The record has nothing where the mapping looks for `time`.")
        return Event(**{"type": implied_type(fields), **fields}, attributes=given)

    def _wants(self, places: list[Any]) -> bool:
        def holds(path: str, values: tuple[str, ...]) -> bool:
            return _spelt(_first(places, (path,))) in values

        return all(holds(*pair) for pair in self.only.items()) and not any(
            holds(*pair) for pair in self.skip.items()
        )

    def _values(self, places: list[Any], record: Record) -> dict[str, Any]:
        values = {}
        for name, rule in self.fields.items():
            value = rule.value or _first(places, rule.paths)
            if value is not None and rule.match:
                found = re2.search(rule.match, str(value).encode(errors="replace").decode())
                value = found and found[1 if found.groups() else 0]
            if value is None:
                continue
            if _spelt(value) in rule.values:
                value = rule.values[_spelt(value)]
            elif rule.values and (rule.default or self.source != JSON):
                continue
            if name == "excerpt" and isinstance(value, dict | list):
                value = msgspec.json.encode(value).decode()
            calendar = record.context.calendar
            values[name] = None if value is None else read_field(name, value, calendar)
        return values


def _emptied(event: Event, name: str) -> Any:
    """The two fields that an event must have stay as they are."""
    return getattr(Event(time=event.time, type=event.type), name)


def _spelt(value: Any) -> str:
    return "null" if value is None else str(value).strip().lower()


def _places(record: Record, **named: Any) -> list[Any]:
    """What a path's first word can name outright, then what any other path is looked for in."""
    return [{"envelope": record.envelope, **named}, record.content, record.envelope]


def _first(places: list[Any], paths: tuple[str, ...]) -> Any:
    named = places[0]
    found = (
        _at(place, path)
        for path in paths
        for place in ([named] if path.partition(".")[0] in named else places[1:])
    )
    return next((value for value in found if not is_absent(value)), None)


def _at(value: Any, path: str) -> Any:
    """Keys may hold dots themselves, as `k8s.pod.name` does. A number picks from a list."""
    if isinstance(value, list):
        value = dict(zip(map(str, range(100)), value, strict=False))
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    cuts = (at for at, char in enumerate(path) if char == "." and path[:at] in value)
    found = (_at(value[path[:at]], path[at + 1 :]) for at in cuts)
    return next((item for item in found if item is not None), None)
