"""Which runbooks there are, and which suit an alert."""

from collections.abc import Sequence

from django.conf import settings

from runbooks.alerts.models import Described
from runbooks.procedures.runbook import Runbook
from runbooks.procedures.shelf import SHIPPED, Shelf, read_shelf
from trust.actors import Actor, Right
from trust.errors import NotFound


def operators_shelf(actor: Actor) -> Shelf:
    actor.require(Right.VIEW)
    return read_shelf(settings.RUNBOOKS_DIR) if settings.RUNBOOKS_DIR else Shelf()


def shelf_problems(actor: Actor) -> list[str]:
    """They name the server's folders, so only an admin of every tenant is told more."""
    problems = operators_shelf(actor).problems
    if problems and not (actor.may(Right.ADMINISTER) and actor.scope.covers("")):
        return ["An admin can see why on the Runbooks page."]
    return problems


def list_runbooks(actor: Actor) -> list[Runbook]:
    """The operator's come first, and replace shipped ones of the same name."""
    own, shipped = operators_shelf(actor).runbooks, read_shelf(SHIPPED).runbooks
    return [*own.values(), *(each for name, each in shipped.items() if name not in own)]


def get_runbook(actor: Actor, name: str) -> Runbook:
    for runbook in list_runbooks(actor):
        if runbook.name == name:
            return runbook
    raise NotFound(f"There is no runbook named {name}.")


def suited_runbooks(actor: Actor, findings: Sequence[Described]) -> list[Runbook]:
    """By the first finding that each suits, and then the most particular first."""
    suited = []
    for runbook in list_runbooks(actor):
        fits = [(n, fit) for n, each in enumerate(findings) if (fit := fit_of(runbook, each))]
        if fits:
            suited.append((fits[0], runbook))
    return [runbook for _, runbook in sorted(suited, key=lambda pair: pair[0])]


def fit_of(runbook: Runbook, finding: Described) -> int | None:
    """1 is the closest."""
    if finding.detector in runbook.detectors:
        return 1
    is_implicated = (finding.cause or {}).get("kind") in runbook.causes
    # A deploy explains a change in denials. Elsewhere it may only have let an attack through.
    if is_implicated and finding.signal == "deny_rate":
        return 2
    if finding.signal in runbook.signals:
        return 3
    return 4 if is_implicated else None
