"""Reading a toggle from its form, whose fields follow from the table of kinds."""

from datetime import datetime, timedelta
from typing import Any

from django.http import QueryDict
from django.utils import timezone

from console.pages.forms import listed, whole_number
from fleet.toggles.kinds import KINDS, Kind, KindSpec, spec_of
from fleet.toggles.models import SCOPES
from trust.errors import Invalid

EXPIRIES = {
    "15 minutes": timedelta(minutes=15),
    "1 hour": timedelta(hours=1),
    "4 hours": timedelta(hours=4),
    "24 hours": timedelta(hours=24),
    "7 days": timedelta(days=7),
}


def chosen_spec(form: QueryDict) -> KindSpec:
    return spec_of(form.get("kind") or Kind.DISABLE_TOOL)


def typed_terms(form: QueryDict) -> dict[str, Any]:
    """The kind's arguments and the scope, without those left blank."""
    spec = chosen_spec(form)
    terms: dict[str, Any] = {name: form.get(name, "").strip() for name in _scopes(spec)}
    for argument in spec.arguments:
        text = form.get(argument.name, "")
        # A sandbox chooses its ids, spaces and all.
        text = text if argument.name in ("session", "user") else text.strip()
        match argument.holds:
            case "number":
                terms[argument.name] = whole_number(form, argument.name)
            case "names":
                terms[argument.name] = listed(text)
            case _:
                terms[argument.name] = text
    return {name: value for name, value in terms.items() if value or value == 0}


def is_filled_in(spec: KindSpec, terms: dict[str, Any]) -> bool:
    required = {argument.name for argument in spec.arguments if argument.required}
    return required <= terms.keys() and bool(
        not spec.needs_one_of or terms.keys() & spec.needs_one_of
    )


def chosen_expiry(form: QueryDict) -> datetime | None:
    if not (choice := form.get("expiry")):
        return None
    if choice not in EXPIRIES:
        raise Invalid(f"An expiry is one of {', '.join(EXPIRIES)}.")
    return timezone.now() + EXPIRIES[choice]


def form_context(form: QueryDict) -> dict[str, Any]:
    spec = chosen_spec(form)
    return {
        "form": form,
        "spec": spec,
        "specs": KINDS.values(),
        "arguments": [(each, form.get(each.name, "")) for each in spec.arguments],
        "scopes": [
            (name, form.get(name, ""), spec.needs_one_of != (name,)) for name in _scopes(spec)
        ],
        "expiries": EXPIRIES,
    }


def _scopes(spec: KindSpec) -> tuple[str, ...]:
    return SCOPES if spec.reaches_runners else ("tenant",)
