"""The sidebar. A new page takes one line here."""

from dataclasses import dataclass, replace

from django.http import QueryDict
from django.urls import reverse

from console.pages.filtering import FILTERS
from console.pages.periods import PARAMETERS
from console.pages.policy.approvals import count_waiting
from ingest.filters import only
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
    url: str = ""


_GROUPS = {
    "": [
        Item("Overview", "overview", "layout-dashboard", "o"),
        Item("Alerts", "alerts", "bell", "a"),
        Item("Runbooks", "runbooks", "book-marked"),
    ],
    "Signals": [
        Item("Denies", "denies", "ban", "d"),
        Item("Egress", "egress", "globe", "n"),
        Item("Tools", "tools", "wrench", "m"),
        Item("Secrets", "secrets", "shield-check", "s"),
        Item("Events", "events", "list", "e"),
    ],
    "Control": [
        Item("Fleet", "fleet", "server", "f"),
        Item("Toggles", "toggles", "toggle-right", "t"),
        Item("Policies", "policies", "file-check", "p"),
        Item("Approvals", "approvals", "user-check", "v"),
        Item("Break-glass", "grants", "hammer", "b"),
    ],
    "Evidence": [
        Item("Reviews", "reviews", "calendar-check", "w"),
        Item("Controls", "controls", "clipboard-list", "c"),
        Item("Packs", "packs", "archive", right=Right.READ_AUDIT),
        Item("Audit log", "audit", "scroll-text", "l", Right.READ_AUDIT),
    ],
    "Settings": [
        Item("Sources", "sources", "route"),
        Item("Detectors", "detectors", "radar"),
        Item("Retention", "retention", "clock", right=Right.READ_AUDIT),
        Item("People", "people", "users", right=Right.ADMINISTER),
        Item("Tokens", "tokens", "key-round", right=Right.ADMINISTER),
        Item("Channels", "channels", "send", right=Right.ADMINISTER),
    ],
}
# The parameters that follow a person among these pages.
_SHARED = {
    "overview": PARAMETERS,
    **dict.fromkeys(
        ("denies", "egress", "tools", "secrets", "events", "fleet"), PARAMETERS + FILTERS
    ),
}


def navigation(actor: Actor, path: str, query: QueryDict) -> dict[str, list[Item]]:
    """The pages that the actor may open, by group."""
    counts = {"alerts": list_alerts(actor, status=[Alert.Status.OPEN]).count()}
    counts["approvals"] = count_waiting(actor)
    section = "/" + path.split("/")[1]
    shared = only(query, *next((v for name, v in _SHARED.items() if reverse(name) == path), ()))
    groups = {
        group: [
            replace(
                item,
                current=reverse(item.url_name) == section,
                count=counts.get(item.url_name, 0),
                url=_url(item, shared),
            )
            for item in items
            if _may_open(actor, item)
        ]
        for group, items in _GROUPS.items()
    }
    return {group: items for group, items in groups.items() if items}


def _url(item: Item, shared: QueryDict) -> str:
    query = only(shared, *_SHARED.get(item.url_name, ())).urlencode(safe=":")
    return reverse(item.url_name) + (f"?{query}" if query else "")


def _may_open(actor: Actor, item: Item) -> bool:
    return actor.may(item.right) and (item.right != Right.ADMINISTER or actor.scope.covers(""))
