"""`sandwatch redact`: standard input to standard output."""

import codecs
import io
import json
import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from typing import Annotated, NoReturn

import typer

from sandwatch.events import REDACTION_FAILED
from sandwatch.redaction.errors import PluginError, RedactionError
from sandwatch.redaction.redactor import Redactor

_KEY_VARIABLE = "SANDWATCH_FINGERPRINT_KEY"
_CHUNK_BYTES = 256 * 1024

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def redact(
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Read one JSON value a line.")] = False,
    personal_data: Annotated[
        bool,
        typer.Option(
            envvar="SANDWATCH_REDACT_PERSONAL_DATA", help="Redact e-mail addresses and the like."
        ),
    ] = False,
    card_numbers: Annotated[
        bool, typer.Option(envvar="SANDWATCH_REDACT_CARD_NUMBERS", help="Redact card numbers.")
    ] = True,
    plugins: Annotated[
        str,
        typer.Option(
            envvar="SANDWATCH_REDACTION_PLUGINS",
            help="detect-secrets plugins, comma-separated: module:Class or a .py file.",
        ),
    ] = "",
) -> None:
    """Copy standard input to standard output with its secrets replaced by markers.

    Fingerprints match across runs only if SANDWATCH_FINGERPRINT_KEY holds a key, in hex.
    """
    try:
        redactor = Redactor(
            _key(),
            personal_data=personal_data,
            card_numbers=card_numbers,
            plugins=[name.strip() for name in plugins.split(",") if name.strip()],
        )
        if not jsonl:
            for block in redactor.redact_stream(_read()):
                _write(block.encode(errors="surrogateescape"))
        elif not _redact_json_lines(redactor, _lines(_read())):
            raise typer.Exit(1)
    except (PluginError, RedactionError) as error:
        _fail(f"Cannot redact: {error}.")


def _fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)


def _key() -> bytes:
    try:
        return bytes.fromhex(os.environ.get(_KEY_VARIABLE, "")) or secrets.token_bytes(32)
    except ValueError:
        _fail(f"{_KEY_VARIABLE} must be an even number of hexadecimal digits.")


def _redact_json_lines(redactor: Redactor, lines: Iterable[str]) -> bool:
    """Return whether every line was sound."""
    all_sound = True
    for sound, run in groupby(_parse(lines), key=itemgetter(0)):
        values: Iterable[object] = map(itemgetter(1), run)
        # Bad lines are redacted together, since a secret may span them.
        for value in values if sound else ["\n".join(map(str, values))]:
            redacted, found = redactor.redact_json(value)
            if any(finding.kind == REDACTION_FAILED for finding in found):
                typer.echo("A line could not be redacted, and was replaced by a marker.", err=True)
                all_sound = False
            line = json.dumps(redacted, ensure_ascii=False) + "\n"
            _write(line.encode(errors="backslashreplace"))
        all_sound &= sound
    return all_sound


def _parse(lines: Iterable[str]) -> Iterator[tuple[bool, object]]:
    """Yield (True, value) for each line that is JSON, and (False, line) for any other."""
    for number, line in enumerate(lines, 1):
        # Files joined with `cat` have a byte order mark at the start of each.
        if not (line := line.lstrip("\ufeff")).strip():
            continue
        try:
            yield True, json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "Too large or deep"
            typer.echo(f"Line {number} is not JSON ({cause}); kept as redacted text.", err=True)
            yield False, line


def _read() -> Iterator[str]:
    """Yield text as it arrives. Bytes that are not UTF-8 pass through as they are."""
    chunks = iter(lambda: sys.stdin.buffer.read1(_CHUNK_BYTES), b"")  # type: ignore[union-attr]
    head = b""
    while len(head) < 4 and (chunk := next(chunks, b"")):
        head += chunk
    # It goes by the byte order mark or, failing that, by where the zero bytes are.
    encoding = json.detect_encoding(head)
    if encoding.endswith(("-le", "-be")) and head.count(0) * 4 < len(head):
        encoding = "utf-8"
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return codecs.iterdecode(chain([head], chunks), encoding, errors)


def _lines(chunks: Iterable[str]) -> Iterator[str]:
    pending: list[str] = []
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for chunk in chunks:
        *ended, rest = newlines.decode(chunk).split("\n")
        for part in ended:
            yield "".join([*pending, part])
            pending = []
        pending.append(rest)
    yield "".join(pending)


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
