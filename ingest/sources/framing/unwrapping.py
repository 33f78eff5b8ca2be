"""Takes off what Fluent Bit, Vector, syslog and container runtimes put around a record."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ingest.sources.decoding import decode_object, dig
from ingest.sources.interface import BadRecord, Context, Outcome, Record, Source, attempt
from sandwatch.events import MAX_REQUEST_BYTES

_STAMP = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+(?:Z|[+-][0-9:]{1,4}[0-9])"
_CRI = re.compile(rf"(?P<time>{_STAMP}) (?P<stream>stdout|stderr) (?P<logtag>[FP])(?::\S*)?(?: |$)")
_PREFIXES = (
    _CRI,
    re.compile(  # Syslog, old and new.
        rf"(?:<[0-9]+>)?(?:(?P<time>{_STAMP})|[A-Z][a-z]{{2}} [ 0-9]?[0-9] [0-9:]{{8}}) "
        r"(?!(?:TRACE|DEBUG|INFO|WARN|ERROR) )(?P<host>[\w.-]+) [^\s:]+: "
    ),
    re.compile(rf"<[0-9]+>1 (?P<time>{_STAMP}) (?P<host>\S+) \S+ \S+ \S+ (?:- |\[[^\]]*\] )"),
    re.compile(rf"(?P<time>{_STAMP}) "),  # kubectl logs --timestamps
    re.compile(r"\[pod/(?P<pod>[\w.-]+)/[\w.-]+\] "),  # kubectl logs --prefix
    re.compile("ACCESS |OCSF-JSON "),  # Emissary's Envoy, and OpenShell's container log
    re.compile(r"(?P<container>[\w.-]+) +\| "),  # docker compose logs
)
_HOLDERS = ("log", "message", "MESSAGE")
_MAX_LAYERS = 5
# Docker cuts lines at 16 KiB, and marks the last part only by its line feed.
_DOCKER_PART = 16_000
# One request may hold the lines of many containers, and this many may be unfinished at once.
_STREAM = ("stream", *(f"kubernetes.{part}_name" for part in ("namespace", "pod", "container")))
_MAX_BEGUN = 16
_UNFINISHED = "The container runtime cut this line in parts, and the last is missing."

Found = tuple[int, Record | Outcome]


def records_in(pieces: Iterable[tuple[int, bytes | Outcome]], context: Context) -> Iterator[Found]:
    """Decode each piece, and join the lines that a container runtime cut in parts."""
    begun: dict[str, tuple[int, list[str], int]] = {}
    for line, raw in pieces:
        if not isinstance(raw, bytes):
            yield line, raw
            continue
        record = attempt(_decoded, raw, context)
        if isinstance(record, BadRecord) or not (part := _part(record.content)):
            yield line, record
            continue
        envelope, text, is_last = part
        stream = "/".join(name for at in _STREAM if isinstance(name := dig(envelope, at), str))
        if is_last and stream not in begun:
            yield line, record
            continue
        line, texts, size = begun.pop(stream, (line, [], 0))
        if (size := size + len(text)) <= MAX_REQUEST_BYTES:
            texts.append(text)
        if not is_last:
            begun[stream] = line, texts, size
            if len(begun) > _MAX_BEGUN:
                yield begun.pop(next(iter(begun)))[0], BadRecord(_UNFINISHED)
        elif size > MAX_REQUEST_BYTES:
            yield line, BadRecord(f"The record is larger than {MAX_REQUEST_BYTES:,} bytes.")
        else:
            whole = "".join(texts)
            raw = record.raw + whole.encode(errors="replace")
            yield line, Record(envelope | {"log": whole}, raw, context)
    for line, _, _ in begun.values():
        yield line, BadRecord(_UNFINISHED)


def unwrapped(record: Record, source: Source) -> Record:
    """The outermost layer that the source knows, or else the innermost."""
    for _ in range(_MAX_LAYERS):
        if source.knows(record.content) or not (inner := _within(record, source.writes_text)):
            break
        record = inner
    return record


def _decoded(raw: bytes, context: Context) -> Record:
    if raw.startswith(b'"'):  # A line in an array.
        text = attempt(lambda: decode_object(b'{"log":%b}' % raw))
        if not isinstance(text, BadRecord):
            return Record(text, raw, context)
    is_object = raw.startswith(b"{")
    return Record(decode_object(raw) if is_object else raw.decode(errors="replace"), raw, context)


def _part(content: Any) -> tuple[dict[str, Any], str, bool] | None:
    """A runtime's own fields, the text, and whether the line ends with it."""
    envelope: dict[str, Any] = {}
    text = content
    if isinstance(content, dict):
        if not isinstance(text := content.get("log"), str) or "type" in content:
            return None
        envelope = content
        if text.startswith('{"log":"') and "stream" not in content:  # Docker's file, shipped.
            inner = attempt(decode_object, text.encode(errors="replace"))
            is_dockers = isinstance(inner, dict) and "stream" in inner
            part = _part(inner) if is_dockers else None
            return part and (content | part[0], part[1], part[2])
    if cri := _CRI.match(text):
        return envelope | cri.groupdict(), text[cri.end() :], cri["logtag"] == "F"
    if tag := envelope.get("_p") or envelope.get("logtag"):
        return envelope, text, tag != "P"
    if "stream" in envelope and envelope.keys() <= {"log", "stream", "time", "attrs"}:
        is_cut = not text.endswith("\n") and len(text.encode(errors="replace")) >= _DOCKER_PART
        return envelope, text, not is_cut
    return None


def _within(record: Record, wants_text: bool) -> Record | None:
    content = record.content
    inner: Any
    if isinstance(content, str):
        if not (prefix := next(filter(None, (p.match(content) for p in _PREFIXES)), None)):
            return None
        around = {name: value for name, value in prefix.groupdict().items() if value}
        inner = content[prefix.end() :]
    else:
        key = next((k for k in _HOLDERS if isinstance(content.get(k), str | dict)), None)
        if key is None:
            return None
        around, inner = {k: v for k, v in content.items() if k != key}, content[key]
        # Many a JSON record has a `message` of its own.
        is_ours = key == "log" or "source_type" in content or wants_text
        if isinstance(inner, str) and not is_ours and "{" not in inner:
            return None
    if isinstance(inner, str) and (inner := inner.strip().lstrip("\ufeff\x00")).startswith("{"):
        inner = decode_object(inner.encode(errors="replace"))
    return Record(inner, record.raw, record.context, record.envelope | around)
