"""Fields built to cost the redactor as much as possible."""

import base64
import re
import string
from collections.abc import Callable
from functools import partial
from random import Random
from urllib.parse import quote

from bench.redaction_leaks import everyday_leaks
from sandwatch.redaction.rules.vendors import VENDORS

_CUES = (
    *(
        "password",
        "token",
        "secret",
        "api_key",
        "auth",
        "Cookie",
        "Bearer",
        "mysql",
        "curl",
        "echo",
    ),
    *("login", "docker", "zip", "openssl", "cat", "-p", "://", "@", "=", ":", " ", " ", '"', "\n"),
    *("%41", "\\n", "value", "is", "for", "AKIA", "<", ">", ",", "|", "("),
)


def hostile_fields(seed: int) -> dict[str, Callable[[int], str]]:
    """Return makers that take a size in bytes."""
    random = Random(seed)
    prefixes = re.findall(
        r"[A-Za-z][\w-]{2,}", " ".join(v.sure + v.likely for v in VENDORS.values())
    )

    def run(length: int) -> str:
        return "".join(random.choices(string.ascii_letters + string.digits, k=length))

    def fill(piece: Callable[[], str], size: int, opening: str = "") -> str:
        pieces, length = [opening], len(opening)
        while length < size:
            pieces.append(piece())
            length += len(pieces[-1])
        return "".join(pieces)[:size]

    leaks = [text for _, text, _ in everyday_leaks(seed, 1)]

    def scrap() -> str:
        start = random.randrange(len(leak := random.choice(leaks)))
        return leak[start : start + random.choice((4, 16, 40))]

    def encoded(size: int) -> str:
        inner = quote(fill(lambda: f"pw={run(5)}\n", size))
        return base64.b64encode(inner.encode()).decode()[:size]

    return {
        "a name, then spaces": partial(fill, lambda: " ", opening="key"),
        "one endless secret": partial(fill, lambda: run(64), opening="password="),
        "a program with no password": partial(fill, lambda: "mysql -u a "),
        "key headers": partial(fill, lambda: "-----BEGIN " + "PRIVATE KEY-----"),
        "markers": partial(fill, lambda: "token=[redacted:token:0123456789abcdef] "),
        "percent escapes": partial(fill, lambda: "%2541"),
        "digits": partial(fill, lambda: f"4{random.randrange(10**14, 10**15)} "),
        "names with harmless values": partial(fill, lambda: "key=a "),
        "names with no end": partial(fill, lambda: "key="),
        "vendors' prefixes": partial(fill, lambda: random.choice(prefixes) + run(3)),
        "rules' words, shuffled": partial(fill, lambda: random.choice(_CUES)),
        "scraps of everyday leaks": partial(fill, scrap),
        "a real .env file": partial(fill, lambda: f"SERVICE_{run(3).upper()}_API_KEY={run(32)}\n"),
        "tokens, packed": partial(fill, lambda: f"gh{'p'}_{run(36)} "),
        "passwords, packed": partial(fill, lambda: f"pw={run(5)}\n"),
        "passwords, packed and twice encoded": encoded,
    }
