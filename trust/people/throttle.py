"""Limits on guessing, which a stranger cannot turn into a way of keeping someone out."""

import ipaddress
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from trust import keys
from trust.actors import SYSTEM
from trust.audit.log import record
from trust.errors import Busy
from trust.people.models import Tries, User

WINDOW = timedelta(minutes=15)
FROM_ONE_PLACE = 5
# Above the first, so that no one address can use up a name's tries.
FOR_ONE_NAME = 20
FROM_ONE_ADDRESS = 50


@dataclass(frozen=True)
class Origin:
    address: str = ""
    # The person who has signed in from this browser before, by its signed cookie.
    known_as: str = ""


def password_limits(name: str, origin: Origin) -> dict[str, int]:
    """A person's own browser has tries of its own, which nobody else can use up."""
    if name and origin.known_as == name:
        return {f"password known {name}": FROM_ONE_PLACE}
    network = _network(origin.address)
    return {
        f"password pair {network} {name}": FROM_ONE_PLACE,
        f"password name {name}": FOR_ONE_NAME,
        f"address {network}": FROM_ONE_ADDRESS,
    }


def code_limits(name: str, method: str, origin: Origin) -> dict[str, int]:
    """By way of getting this far, so that a stolen password does not block a link."""
    known = origin.known_as == name
    return {f"code {method} {known} {name}": FROM_ONE_PLACE}


def guess(limits: Mapping[str, int], name: str, what: str, is_right: Callable[[], bool]) -> bool:
    """A try counts as wrong until it proves right, so that parallel guesses gain nothing."""
    keyed = {keys.stamp(f"tries {label!a}"): most for label, most in limits.items()}
    was_last = _count(keyed)
    if is_right():
        for key in keyed:
            Tries.objects.filter(key=key, count__gt=0).update(count=F("count") - 1)
        return True
    if was_last and name.isprintable() and User.objects.filter(name=name).exists():
        with transaction.atomic():
            record(SYSTEM, "user.throttled", name, guessed=what)
    return False


def forget_old_tries() -> None:
    old = Tries.objects.filter(ends_at__lte=timezone.now() - WINDOW)
    if old.exists():
        old.delete()


@transaction.atomic
def _count(limits: Mapping[str, int]) -> bool:
    """Whether this try is the last under some limit. A refused one counts under none."""
    now, was_last = timezone.now(), False
    # Locked in one order, so that two nodes cannot deadlock.
    for key in sorted(limits):
        tries, _ = Tries.objects.select_for_update().get_or_create(
            key=key, defaults={"ends_at": now}
        )
        if tries.ends_at <= now:
            tries.count, tries.ends_at = 0, now + WINDOW
        if tries.count >= limits[key]:
            raise _refusal(tries.ends_at - now)
        tries.count += 1
        tries.save()
        was_last |= tries.count == limits[key]
    return was_last


def _refusal(wait: timedelta) -> Busy:
    refusal = Busy(
        f"Too many wrong tries. Wait {ceil(wait.total_seconds() / 60)} min, or use a browser in "
        "which you have signed in before, or a link from the server."
    )
    refusal.retry_after = ceil(wait.total_seconds())
    return refusal


def _network(address: str) -> str:
    """One host often holds a whole /64."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(parsed, ipaddress.IPv4Address):
        return str(parsed)
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
