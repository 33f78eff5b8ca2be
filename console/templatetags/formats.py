"""How times, rates and sandbox text are written."""

import re
from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from sandwatch.redaction.markers import MARKER

register = template.Library()

_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))
_MARKER = re.compile(MARKER.pattern.decode())
# Control characters, and those that hide or reorder the text around them.
_UNSEEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
    "\U000e0000-\U000e007f]"
)


@register.filter
def duration(length: timedelta) -> str:
    seconds = abs(int(length.total_seconds()))
    return next((f"{seconds // size} {unit}" for unit, size in _UNITS if seconds >= size), "0 s")


@register.filter
def ago(time: datetime) -> SafeString:
    age = timezone.now() - time
    words = f"{duration(age)} ago" if age > timedelta() else f"in {duration(age)}"
    return _time(time, "just now" if abs(age) < timedelta(seconds=10) else words)


@register.filter
def moment(time: datetime) -> SafeString:
    local = _local(time)
    return _time(time, f"{local:%b} {local.day}, {local:%H:%M:%S}")


@register.filter
def exactly(time: datetime) -> str:
    return f"{_local(time):%Y-%m-%d %H:%M:%S.%f %Z}"


@register.filter
def size(count: float) -> str:
    """Bytes, in powers of 1,000 as on the charts."""
    for unit in ("B", "kB", "MB", "GB", "TB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.0f} PB"


@register.filter
def percent(rate: float | None) -> str:
    """Rounding never turns a few into none, or most into all."""
    if rate is None:
        return "not measured"
    if 0 < rate < 0.001:
        return "<0.1%"
    if 0.999 < rate < 1:
        return ">99.9%"
    return f"{rate:.0%}" if rate in (0, 1) else f"{rate:.1%}"


@register.filter
def share_of(part: int, whole: int) -> float | None:
    return part / whole if whole else None


@register.filter
def visible(value: object) -> str:
    """Sandbox text with its invisible characters spelt out."""
    return _UNSEEN.sub(lambda match: match[0].encode("unicode_escape").decode(), str(value))


@register.filter
def marked(value: object) -> SafeString:
    """Sandbox text, escaped, with its redaction markers set off."""
    return mark_safe(_MARKER.sub(r'<mark class="redacted">\g<0></mark>', escape(visible(value))))


def _local(time: datetime) -> datetime:
    try:
        return timezone.localtime(time)
    except OverflowError:  # A sender may stamp an event with the very last hour of the calendar.
        return time


def _time(time: datetime, words: str) -> SafeString:
    exact = f"{_local(time):%Y-%m-%d %H:%M:%S %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', time.isoformat(), exact, words)
