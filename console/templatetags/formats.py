"""How times, rates and sandbox text are written."""

import re
from datetime import datetime, timedelta

from django import template
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from sandwatch.redaction.markers import MARKER
from trust.formats import duration, percent, size, visible

register = template.Library()
for _format in (duration, percent, size, visible):
    register.filter(_format)

_MARKER = re.compile(MARKER.pattern.decode())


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
def share_of(part: int, whole: int) -> float | None:
    return part / whole if whole else None


@register.filter
def marked(value: object) -> SafeString:
    """Sandbox text, escaped, with its redaction markers set off."""
    return mark_safe(_MARKER.sub(r'<mark class="redacted">\g<0></mark>', escape(visible(value))))


@register.filter
def coded(value: object) -> SafeString:
    """A sentence of ours, with what it has between backticks set as code."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(value)))


def _local(time: datetime) -> datetime:
    try:
        return timezone.localtime(time)
    except OverflowError:  # A sender may stamp an event with the very last hour of the calendar.
        return time


def _time(time: datetime, words: str) -> SafeString:
    exact = f"{_local(time):%Y-%m-%d %H:%M:%S %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', time.isoformat(), exact, words)
