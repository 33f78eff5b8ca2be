"""How lengths of time, sizes, rates and sandbox text are written, on pages and in documents."""

import re
from datetime import timedelta

_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))
# Control characters, and those that hide or reorder the text around them.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
    "\U000e0000-\U000e007f]"
)
# What could start markup, a list, a mention or a link that the reader's viewer makes by itself.
_ACTIVE = re.compile(
    r"[\\`*\[\]<>|&#~$!]|(?<![a-z0-9])@|@(?=\S*\.[a-z])|(?<![^\W_])_|_(?![^\W_])"
    r"|:(?=//)|(?<=www)\.|^[-+=]|(?<=^\d)[.)](?= )",
    re.I,
)


def duration(length: timedelta) -> str:
    seconds = abs(int(length.total_seconds()))
    return next((f"{seconds // size} {unit}" for unit, size in _UNITS if seconds >= size), "0 s")


def size(count: float) -> str:
    """Bytes, in powers of 1,000 as on the charts."""
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.0f} PB"


def percent(rate: float | None) -> str:
    """Rounding never turns a few into none, or most into all."""
    if rate is None:
        return "not measured"
    if 0 < rate < 0.001:
        return "<0.1%"
    if 0.999 < rate < 1:
        return ">99.9%"
    return f"{rate:.0%}" if rate in (0, 1) else f"{rate:.1%}"


def visible(value: object) -> str:
    """Sandbox text with its invisible characters spelt out."""
    return _UNSEEN.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))


def as_markdown(value: object) -> str:
    """Sandbox text on one line, which stays text wherever the Markdown is pasted."""
    return _ACTIVE.sub(r"\\\g<0>", " ".join(visible(value).split()))
