"""Ordinary text found on this machine, cut into pieces the size of an event's excerpt."""

import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

from sandwatch.events import MAX_TEXT_BYTES

_PACKAGES = Path(sysconfig.get_path("purelib"))
_LIBRARY = Path(sysconfig.get_path("stdlib"))


def ordinary_text(seed: int, count: int) -> dict[str, list[str]]:
    """Return up to `count` pieces of each sort."""
    # Test suites are left out, because they hold real keys and passwords.
    library = (p for p in _LIBRARY.rglob("*.py") if "site-packages" not in p.parts)
    sources = {
        "package metadata": [*_PACKAGES.glob("*/METADATA"), *_PACKAGES.glob("*/RECORD")],
        "Python source": [
            path
            for path in (*library, *_PACKAGES.rglob("*.py"))
            if not {"test", "tests", "idle_test"} & set(path.parts)
        ],
        "C and JavaScript source": [*Path("/usr/include").rglob("*.h"), *_PACKAGES.rglob("*.js")],
        "build and install logs": [*Path("/var/log").rglob("*.log")],
    }
    sample = {}
    for sort, paths in sources.items():
        if pieces := list(dict.fromkeys(_pieces(sorted(paths)))):
            sample[sort] = Random(seed).sample(pieces, min(count, len(pieces)))
    return sample


def _pieces(paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        try:
            lines = path.read_text(errors="replace").splitlines(keepends=True)
        except OSError:
            continue
        piece = ""
        for line in lines:
            if piece and len(piece) + len(line) > MAX_TEXT_BYTES:
                yield piece
                piece = ""
            piece += line[:MAX_TEXT_BYTES]
        if piece:
            yield piece
