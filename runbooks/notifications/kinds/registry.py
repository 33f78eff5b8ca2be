"""Every kind of channel."""

from runbooks.notifications.kinds import alertmanager, apprise, mail, pagerduty, slack, webhook
from runbooks.notifications.kinds.interface import Kind
from trust.errors import Invalid

KINDS: dict[str, Kind] = {
    module.KIND.name: module.KIND
    for module in (slack, pagerduty, alertmanager, webhook, mail, apprise)
}


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise Invalid(f"A channel's kind is one of {', '.join(KINDS)}.")
    return KINDS[name]
