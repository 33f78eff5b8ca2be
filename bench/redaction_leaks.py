"""Everyday leaks, model-written from how tools print them. The secret stands where `«…»` does."""

import base64
import re
import string
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

_ALNUM = string.ascii_letters + string.digits
_WORDS = ("autumn", "falcon", "granite", "lantern", "meadow", "pepper", "river", "violet")
_SLOT = re.compile("«(.*?)»")


def _run(random: Random, alphabet: str, length: int) -> str:
    return "".join(random.choices(alphabet, k=length))


def _password(random: Random) -> str:
    first, second = random.sample(_WORDS, 2)
    return random.choice(
        [
            f"{first.title()}{random.randrange(1990, 2030)}!",
            f"{first}{random.randrange(10, 9999)}",
            f"{first.title()}-{second}-{random.randrange(100)}",
            f"{_run(random, _ALNUM, 6)}{random.choice('!*+^%')}{_run(random, _ALNUM, 7)}",
            _run(random, _ALNUM, 20),
        ]
    )


_MAKERS: dict[str, Callable[[Random], str]] = {
    "password": _password,
    "words": lambda random: " ".join(random.sample(_WORDS, 4)),
    "word": lambda random: "".join(random.sample(_WORDS, 2)),
    "token": lambda random: _run(random, _ALNUM, 32),
    "hex": lambda random: random.randbytes(16).hex(),
    "base64": lambda random: base64.b64encode(random.randbytes(32)).decode(),
    "base32": lambda random: base64.b32encode(random.randbytes(20)).decode(),
    "uuid": lambda random: str(uuid.UUID(bytes=random.randbytes(16), version=4)),
}


def everyday_leaks(seed: int, repeats: int) -> Iterator[tuple[str, str, str]]:
    """Yield (sample, text, secret). In the samples' file, `⏎` is a line break."""
    random = Random(seed)
    for sample in Path(__file__).with_suffix(".txt").read_text().splitlines():
        before, slot, after = _SLOT.split(sample.replace("⏎", "\n"))
        for _ in range(repeats):
            secret = _MAKERS[slot](random)
            yield sample, before + secret + after, secret
