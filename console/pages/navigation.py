"""The sidebar. A new page takes one line here."""

from dataclasses import dataclass, replace

from django.urls import reverse

from console.pages.policy.approvals import count_waiting
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import list_alerts
from trust.actors import Actor, Right


@dataclass(frozen=True)
class Item:
    label: str
    url_name: str
    icon: str
    # Pressed after `g`.
    key: str = ""
    right: Right = Right.VIEW
    current: bool = False
    count: int = 0


_GROUPS = {
    "": [
        Item("Overview", "overview", "layout-dashboard", "o"),
        Item("Alerts", "alerts", "bell", "a"),
    ],
    "Signals": [
        Item("Denies", "denies", "ban", "d"),
        Item("Secrets", "secrets", "shield-check", "s"),
        Item("Events", "events", "list", "e"),
    ],
    "Control": [
        Item("Fleet", "fleet", "server", "f"),
        Item("Toggles", "toggles", "toggle-right", "t"),
        Item("Policies", "policies", "file-check", "p"),
        Item("Approvals", "approvals", "user-check", "v"),
        Item("Break-glass", "grants", "hammer", "b"),
        Item("Audit log", "audit", "scroll-text", "l", Right.READ_AUDIT),
    ],
    "Settings": [
        Item("Detectors", "detectors", "radar"),
        Item("People", "people", "users", right=Right.ADMINISTER),
        Item("Tokens", "tokens", "key-round", right=Right.ADMINISTER),
    ],
}


def navigation(actor: Actor, path: str) -> dict[str, list[Item]]:
    """The pages that the actor may open, by group."""
    counts = {"alerts": list_alerts(actor, status=[Alert.Status.OPEN]).count()}
    counts["approvals"] = count_waiting(actor)
    section = "/" + path.split("/")[1]
    groups = {
        group: [
            replace(
                item, current=reverse(item.url_name) == section, count=counts.get(item.url_name, 0)
            )
            for item in items
            if _may_open(actor, item)
        ]
        for group, items in _GROUPS.items()
    }
    return {group: items for group, items in groups.items() if items}


def _may_open(actor: Actor, item: Item) -> bool:
    return actor.may(item.right) and (item.right != Right.ADMINISTER or actor.scope.covers(""))
