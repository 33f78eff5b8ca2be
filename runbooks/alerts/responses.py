"""The toggles and deploys that bear on an alert."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Q

from fleet.deploys.models import Deploy
from fleet.deploys.progress import DeployRollout, deploy_rollout
from fleet.deploys.queries import list_deploys
from fleet.toggles.models import Toggle
from fleet.toggles.progress import Rollout
from fleet.toggles.queries import list_toggles, rollout
from runbooks.alerts.evidence import findings_of
from runbooks.alerts.models import Alert, FindingRecord
from runbooks.causes.remedies import toggles_for
from trust.actors import Actor

# A deploy this long before an alert is worth knowing of, even if it is not implicated.
_RECENT = timedelta(hours=24)
_MOST_DEPLOYS = 3
_MOST_ALTERNATIVES = 6
_AIM = ("kind", "target", "session", "user", "fleet", "tenant", "runner")


@dataclass(frozen=True)
class Responses:
    alert: Alert
    findings: list[FindingRecord]
    # Newest first: its own, and any in force that does what the suggested one would.
    toggles: list[tuple[Toggle, Rollout]]
    # Newest first: those before and during it, and those made in answer.
    deploys: list[Deploy]
    rollback: tuple[Deploy, DeployRollout] | None

    @property
    def in_force(self) -> list[tuple[Toggle, Rollout]]:
        return [(toggle, spread) for toggle, spread in self.toggles if toggle.in_force]

    @property
    def cause(self) -> dict[str, Any] | None:
        return _cause(self.findings)

    @property
    def alternatives(self) -> list[dict[str, Any]]:
        """Other toggles that would cover a finding, and are not in force."""
        others: list[dict[str, Any]] = []
        for terms in (each for finding in self.findings for each in toggles_for(finding)):
            if terms not in (self.alert.suggested_toggle, *others) and not self.covers(terms):
                others.append(terms)
            if len(others) == _MOST_ALTERNATIVES:
                break
        return others

    def covers(self, terms: dict[str, Any]) -> bool:
        return any(
            all(getattr(toggle, name) in ("", terms.get(name, "")) for name in _AIM)
            for toggle, _ in self.in_force
        )


def responses_to(actor: Actor, alert: Alert) -> Responses:
    related = Q(alert_id=alert.pk)
    if (suggested := alert.suggested_toggle) and not alert.resolved_at:
        related |= Q(lifted_at=None, **{f"{n}__in": ("", suggested.get(n, "")) for n in _AIM})
    merged = Alert.objects.filter(merged_into=alert).values("pk")
    toggles = list_toggles(actor).filter(related | Q(alert_id__in=merged))
    findings = findings_of(alert)
    suspect_id = (_cause(findings) or {}).get("deploy_id")
    deploys = _deploys(actor, alert, suspect_id)
    rollback = next((each for each in deploys if _answers(each, alert, suspect_id)), None)
    return Responses(
        alert,
        findings,
        [(toggle, rollout(actor, toggle)) for toggle in toggles],
        deploys,
        (rollback, deploy_rollout(actor, rollback)) if rollback else None,
    )


def _cause(findings: list[FindingRecord]) -> dict[str, Any] | None:
    """The first that implicates a change, or else the leading finding's."""
    causes: list[dict[str, Any]] = [finding.cause for finding in findings if finding.cause]
    return min(causes, key=lambda cause: cause["kind"] == "none", default=None)


def _deploys(actor: Actor, alert: Alert, suspect_id: int | None) -> list[Deploy]:
    applied = list_deploys(actor, status=Deploy.Status.APPLIED).select_related("version")
    nearby = applied.filter(
        fleet=alert.fleet, applied_at__range=(alert.first_seen_at - _RECENT, alert.last_seen_at)
    )
    ids = [*nearby.values_list("pk", flat=True)[:_MOST_DEPLOYS]] if alert.detector else []
    ids += [suspect_id] if suspect_id else []
    related = Q(pk__in=ids) | Q(alert_id=alert.pk) | Q(reverts__in=ids)
    return list(applied.filter(pk__in=applied.filter(related).values("pk")).order_by("-revision"))


def _answers(deploy: Deploy, alert: Alert, suspect_id: int | None) -> bool:
    """A rollback that was made for another alert answers this one only if they share a suspect."""
    is_for_another = deploy.alert_id not in (None, alert.pk)
    if is_for_another and not deploy.reverts.filter(pk=suspect_id or 0).exists():
        return False
    is_meanwhile = (
        alert.first_seen_at < deploy.requested_at <= (alert.resolved_at or deploy.requested_at)
    )
    is_here = alert.fleet in ("", deploy.fleet_id)
    return deploy.is_rollback and is_here and (deploy.alert_id == alert.pk or is_meanwhile)
