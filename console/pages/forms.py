"""Reading fields that several forms share."""

from collections.abc import Sequence

from django.http import HttpRequest, QueryDict

from trust.errors import Invalid


def typed(request: HttpRequest, name: str) -> str:
    return request.POST.get(name, "").strip()


def typed_tenants(request: HttpRequest) -> list[str] | None:
    """Names with commas between them; a blank field stands for every tenant."""
    text = typed(request, "tenants")
    return listed(text) if text else None


def listed(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def whole_number(form: QueryDict, name: str) -> int | None:
    """None if the field is blank."""
    text = form.get(name, "").strip()
    if text and not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise Invalid(f"`{name}` is a whole number.")
    return int(text) if text else None


def chosen(request: HttpRequest, name: str, choices: Sequence[str]) -> str:
    """A query parameter with few values, of which the first is the default."""
    choice = request.GET.get(name) or choices[0]
    if choice not in choices:
        raise Invalid(f"`{name}` is one of {', '.join(choices)}.")
    return choice
