"""What an alert's page offers: a toggle, its alternatives, and the undo of a suspect deploy."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from console.pages.policy.rollbacks import undo_offer
from console.pages.policy.toggles import reach_of
from fleet.toggles.drafts import draft_toggle
from fleet.toggles.kinds import Kind
from runbooks.alerts.models import Alert
from runbooks.alerts.responses import Responses
from runbooks.causes.remedies import aim_of
from trust.actors import Actor
from trust.errors import Invalid


def offer_details(actor: Actor, responses: Responses) -> dict[str, Any]:
    alert = responses.alert
    if alert.resolved_at:
        return {}
    details: dict[str, Any] = {
        "alternatives": [
            (draft_toggle(**terms), toggle_form_url(alert, terms))
            for terms in responses.alternatives
        ],
        "by_hand": toggle_form_url(alert, {"fleet": alert.fleet, "tenant": alert.tenant}),
    }
    if (suggested := alert.suggested_toggle) and not responses.covers(suggested):
        # Redaction's rules may have changed since it was suggested.
        with suppress(Invalid):
            offer = reach_of(actor, **suggested)
            words = offer.toggle.spec.words(offer.toggle)
            if offer.toggle.kind == Kind.QUARANTINE_RUNNER:
                words = f"Quarantine {offer.toggle.runner}"
            details |= {"offer": offer, "offer_words": words, "aim": aim_of(suggested)}
    return details


def cause_details(actor: Actor, responses: Responses) -> dict[str, Any]:
    """Where no change is implicated, the latest deploy is still within reach."""
    cause = responses.cause or {}
    answer = responses.rollback[0] if responses.rollback else None
    earlier = [each for each in responses.deploys if each != answer]
    suspect = next((each for each in earlier if each.pk == cause.get("deploy_id")), None)
    deploy = suspect or next(iter(earlier), None)
    may_undo = deploy and not (responses.rollback or responses.alert.resolved_at)
    return {
        "cause": cause,
        "suspect": suspect,
        "deploy": deploy,
        "undo": undo_offer(actor, deploy) if deploy and may_undo else None,
        "rollback": responses.rollback,
    }


def toggle_form_url(alert: Alert, terms: dict[str, Any]) -> str:
    """The Toggles page, with its form filled in and showing the reach."""
    given = {n: ",".join(v) if isinstance(v, list) else v for n, v in terms.items() if v}
    return f"{reverse('toggles')}?{urlencode({'alert': alert.pk, **given})}"
