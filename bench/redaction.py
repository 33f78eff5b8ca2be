"""Recall, false positives and speed of the redactor, beside stock detect-secrets.

    python -m bench.redaction CORPUS.py

The corpus is a module with `leaks(seed, n)`, whose items have `text` and `secret`, and
`benign(seed, n)`, a list of texts. All times are CPU time.
"""

import argparse
import runpy
import time
import uuid
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean
from typing import TypeVar

import msgspec
from detect_secrets.core.scan import scan_line
from detect_secrets.settings import default_settings, get_settings
from msgspec.structs import astuple

from bench.redaction_hostile import hostile_fields
from bench.redaction_leaks import everyday_leaks
from bench.redaction_text import ordinary_text
from sandwatch.events import MAX_TEXT_BYTES, Event
from sandwatch.redaction import Redactor

T = TypeVar("T")
U = TypeVar("U")
Redact = Callable[[str], str]

# A secret counts as removed only if no stretch of this length is left.
_FRAGMENT = 8
# Stock detect-secrets is too slow for more.
_STOCK_SAMPLE = 430
_TURNS = 8
_VERIFYING_FILTER = "detect_secrets.filters.common.is_ignored_due_to_verification_policies"


def _stock(text: str) -> str:
    secrets = {found.secret_value or "" for line in text.splitlines() for found in scan_line(line)}
    for secret in sorted(secrets - {""}, key=len, reverse=True):
        # It reports single letters too, so a longer marker would be replaced again and again.
        text = text.replace(secret, "█")
    return text


def _recall(redact: Redact, leaks: Sequence[tuple[str, str]]) -> str:
    def is_removed(text: str, secret: str) -> bool:
        redacted, context = redact(text), text.replace(secret, "")
        starts = range(max(len(secret) - _FRAGMENT, 0) + 1)
        fragments = (secret[start : start + _FRAGMENT] for start in starts)
        return not any(part in redacted and part not in context for part in fragments)

    return _share([is_removed(*leak) for leak in leaks])


def _flagged(redact: Redact, texts: Sequence[str]) -> str:
    return _share([redact(text) != text for text in texts])


def _share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes) / len(outcomes):.2%} ({sum(outcomes)} of {len(outcomes)})"


def _microseconds(work: Callable[[T], object], texts: Sequence[T]) -> float:
    start = time.process_time()
    for text in texts:
        work(text)
    return (time.process_time() - start) / len(texts) * 1e6


def _event(excerpt: str) -> Event:
    """A tool call of about 500 bytes, with ids of its own."""
    random = Random(excerpt)
    return Event(
        id=random.randbytes(16).hex(),
        time=datetime.now(UTC),
        type="tool_call",
        reason="tool_not_allowed",
        runner=f"r-{random.randrange(1000)}",
        boot=random.randbytes(4).hex(),
        sandbox=f"sb-{random.randrange(10_000)}",
        session=str(uuid.UUID(bytes=random.randbytes(16), version=4)),
        call=f"c-{random.randrange(1000)}",
        tenant="acme",
        project="web",
        user=f"u-{random.randrange(1000)}",
        role="analyst",
        endpoint="/v1/agent",
        tool="shell",
        policy="default@7",
        destination="example.org:443",
        excerpt=excerpt,
        attributes={"exit_code": 0, "cwd": "/workspace", "input_tokens": random.randrange(9000)},
    )


def _strings(event: Event) -> list[str]:
    """All that the redactor reads of an event: its strings, and the keys of its attributes."""
    values = (*astuple(event), *event.attributes, *event.attributes.values())
    return [value for value in values if isinstance(value, str) and value != event.type and value]


def _json_line(event: Event) -> list[str]:
    return [msgspec.json.encode(event).decode()]


def _scan(texts: Sequence[str]) -> None:
    for text in texts:
        for line in text.splitlines():
            list(scan_line(line))


def _row(*cells: str) -> None:
    print(f"{cells[0]:<46}" + "".join(f"{cell:<28}" for cell in cells[1:]).rstrip(), flush=True)


def _side_by_side(
    first: Callable[[T], object],
    firsts: Sequence[T],
    second: Callable[[U], object],
    seconds: Sequence[U],
) -> tuple[float, float]:
    """Time two jobs in turns, so that the machine's other load falls on both alike.

    The first half of the items only lets RE2 build its states, as a running server's has.
    """
    turns = [
        (_microseconds(first, firsts[turn::_TURNS]), _microseconds(second, seconds[turn::_TURNS]))
        for turn in range(_TURNS)
    ]
    ours, theirs = zip(*turns[_TURNS // 2 :], strict=True)
    return fmean(ours), fmean(theirs)


def _times(
    sort: str, work: Callable[[T], object], items: Sequence[T], lines: Sequence[Sequence[str]]
) -> None:
    ours, stock = _side_by_side(work, items, _scan, lines[:: len(lines) // 160])
    _row(f"Time, {sort}", f"{ours:.0f} µs", f"{stock:.0f} µs ({stock / ours:.0f} times)")


def _worst_cases(redactor: Redactor, ordinary: Sequence[str], seed: int) -> None:
    redact = partial(redactor.redact_event, by="server")
    full = [text for text in ordinary if len(text) > 0.9 * MAX_TEXT_BYTES]
    print()
    _row("Hostile excerpt", "2 KB", "Times an ordinary 2 KB", "Cost per byte, 128 to 8 KB")
    for name, make in hostile_fields(seed).items():
        # Each text is new, so that what RE2 cached for the last one cannot flatter it.
        small, medium, large = (
            [_event(make(size)) for _ in range(count)]
            for size, count in ((MAX_TEXT_BYTES, 160), (8 << 10, 8), (128 << 10, 1))
        )
        hostile, usual = _side_by_side(redact, small, redact, [*map(_event, full[::4])])
        growth = _microseconds(redact, large) / _microseconds(redact, medium) / 16
        dropped = sum(not event.excerpt for event in small) / len(small)
        cost = f"{hostile:.0f} µs, {dropped:.0%} dropped"
        _row(name, cost, f"{hostile / usual:.1f} ({usual:.0f} µs)", f"{growth:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if not arguments.corpus.is_file():
        parser.error(f"{arguments.corpus} is not a file")
    corpus, seed = runpy.run_path(str(arguments.corpus)), arguments.seed
    redactor = Redactor(b"bench")

    def ours(text: str) -> str:
        return redactor.redact_text(text)[0]

    leaks = [(leak.text, leak.secret) for leak in corpus["leaks"](seed, 20 * _STOCK_SAMPLE)]
    everyday, everyday_once = ([leak[1:] for leak in everyday_leaks(seed, n)] for n in (20, 1))
    benign = corpus["benign"](seed, 20 * _STOCK_SAMPLE)
    ordinary = ordinary_text(seed, 20_000)
    with default_settings():
        # With this filter on, a scan would send what it finds to the vendors.
        get_settings().disable_filters(_VERIFYING_FILTER)
        _row("", "Sandwatch", "detect-secrets")
        _row("Recall, corpus", _recall(ours, leaks), _recall(_stock, leaks[:_STOCK_SAMPLE]))
        _row("Recall, everyday leaks", _recall(ours, everyday), _recall(_stock, everyday_once))
        for sort, texts in {"look-alikes": benign, **ordinary}.items():
            sample = texts[: _STOCK_SAMPLE if texts is benign else 10]
            _row(f"Flagged, {sort}", _flagged(ours, texts), _flagged(_stock, sample))
        pieces = [text for texts in ordinary.values() for text in texts[:2000]]
        lines = [" ".join(text.split())[:500] for text in pieces]
        for sort, texts in (("500-byte line", lines), ("leak", [text for text, _ in leaks])):
            _times(sort, ours, texts, [[text] for text in texts])
        redact_event = partial(redactor.redact_event, by="server")
        everything = [text for texts in ordinary.values() for text in texts]
        for sort, split, start in (("by string", _strings, 0), ("as JSON", _json_line, 100)):
            events = [_event(" ".join(text.split())[start:][:100]) for text in everything]
            _times(f"500-byte event, {sort}", redact_event, events, [*map(split, events)])
    _worst_cases(redactor, pieces, seed)


if __name__ == "__main__":
    main()
