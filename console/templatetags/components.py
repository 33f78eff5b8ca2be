"""The parts that pages are built from. Each has its markup in templates/components/."""

from typing import Any

from django import template
from django.conf import settings
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from console.demo.people import ACCOUNTS
from console.pages.anchors import anchor
from console.pages.periods import PARAMETERS, RANGES, Period
from console.pages.policy.states import look_of

register = template.Library()
register.filter("look", look_of)
register.simple_tag(anchor)


@register.simple_tag
def icon(name: str) -> SafeString:
    """One of the icons listed in scripts/vendor.mjs."""
    sprite = static("vendor/lucide/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.inclusion_tag("components/badge.html")
def badge(state: str, *, plain: bool = False, tone: str = "") -> dict[str, Any]:
    look = look_of(state)
    return {"look": look, "tone": tone or look.tone, "plain": plain}


@register.inclusion_tag("components/meter.html")
def meter(part: float | None, whole: float = 1, *, tone: str = "") -> dict[str, Any]:
    # A share too small to draw still shows as a sliver.
    return {"width": f"{max(part / whole, 0.01) if part and whole else 0:.1%}", "tone": tone}


@register.inclusion_tag("components/range_picker.html", takes_context=True)
def range_picker(context: template.Context, period: Period) -> dict[str, Any]:
    query, choices = context["request"].GET.copy(), []
    for name in ("from", "to", "cursor"):
        query.pop(name, None)
    for name in RANGES:
        query["range"] = name
        choices.append((name, f"?{query.urlencode()}"))
    kept = [(name, value) for name, values in query.lists() for value in values]
    return {
        "period": period,
        "choices": choices,
        "kept": [(name, value) for name, value in kept if name not in PARAMETERS],
        "path": context["request"].path,
        "zone": zone(),
    }


@register.simple_tag
def zone() -> str:
    return timezone.get_current_timezone_name()


@register.inclusion_tag("components/demo_notice.html", takes_context=True)
def demo_notice(context: template.Context) -> dict[str, Any]:
    """A tag, because Django renders its 500 page without context processors or a request."""
    request = context.get("request")
    user = getattr(request, "user", None) if settings.DEMO else None
    if not (request and user and user.is_authenticated):
        return {"demo": settings.DEMO}
    return {"demo": True, "user": user, "accounts": ACCOUNTS, "next": request.get_full_path()}


@register.simple_block_tag(takes_context=True)
def post(context: template.Context, content: str, url: str, **options: str) -> SafeString:
    """A button that posts to `url` and comes back. Options: `style`, `key`, `label`, `target`."""
    values = {"content": content, "url": url, "csrf_token": context["csrf_token"], **options}
    return render_to_string("components/post.html", values | {"request": context["request"]})


@register.simple_block_tag
def notice(content: str, tone: str, icon_name: str, role: str = "") -> SafeString:
    values = {"content": content, "tone": tone, "icon_name": icon_name, "role": role}
    return render_to_string("components/notice.html", values)


@register.simple_block_tag
def empty_state(content: str, icon_name: str, heading: str) -> SafeString:
    values = {"content": content, "icon_name": icon_name, "heading": heading}
    return render_to_string("components/empty_state.html", values)


@register.simple_block_tag
def command(content: str) -> SafeString:
    """Text to copy, such as a shell command."""
    return render_to_string("components/command.html", {"content": content})
