"""What a channel is told of."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

from runbooks.alerts.models import Severity
from runbooks.alerts.signals import SIGNALS
from runbooks.notifications.kinds.interface import Kind
from runbooks.notifications.messages import TOPICS
from runbooks.notifications.models import Channel
from trust.errors import Invalid
from trust.text import checked_tenants

LONGEST_WAIT_MINUTES = 24 * 60


@dataclass(frozen=True, kw_only=True)
class Routing:
    """An empty list stands for all."""

    topics: Sequence[str] = ()
    tenants: Sequence[str] = ()
    # The rest is about alerts only.
    severities: Sequence[str] = ()
    signals: Sequence[str] = ()
    # It is told only once an alert has gone unacknowledged for so long.
    after_minutes: int = 0

    def checked(self, kind: Kind) -> "Routing":
        if not 0 <= self.after_minutes <= LONGEST_WAIT_MINUTES:
            raise Invalid(f"A channel waits 0 to {LONGEST_WAIT_MINUTES} minutes.")
        return Routing(
            topics=_among(f"{kind.label} topic", self.topics or kind.topics, kind.topics),
            tenants=checked_tenants(self.tenants or None) or [],
            severities=_among("severity", self.severities, Severity.values),
            signals=_among("signal", self.signals, SIGNALS),
            after_minutes=self.after_minutes,
        )


ROUTING_FIELDS = tuple(field.name for field in fields(Routing))


def routing_of(channel: Channel) -> Routing:
    return Routing(**{name: getattr(channel, name) for name in ROUTING_FIELDS})


def in_words(channel: Channel) -> str:
    """Such as "Pages on egress, if unacknowledged for 10 min; weekly reviews"."""
    alerts = f"{channel.severities[0]}s" if len(channel.severities) == 1 else "alerts"
    if channel.signals:
        alerts += f" on {', '.join(SIGNALS.get(name, name).lower() for name in channel.signals)}"
    if channel.after_minutes:
        alerts += f", if unacknowledged for {channel.after_minutes} min"
    parts = [alerts if topic == "alerts" else TOPICS[topic].lower() for topic in channel.topics]
    if channel.tenants:
        parts.append(f"only for {', '.join(channel.tenants)}")
    words = "; ".join(parts)
    return words[0].upper() + words[1:]


def _among(what: str, chosen: Sequence[str], known: Collection[str]) -> list[str]:
    if set(chosen) - set(known):
        raise Invalid(f"Each {what} is one of {', '.join(known)}.")
    return [name for name in known if name in chosen]
