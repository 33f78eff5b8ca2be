"""Checks through the API, and so on any store, that events were neither lost nor counted twice."""

import re
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

from ingest.store.cuts import CUTS

# Folding is a worker's job, as are rollups in a store that cannot commit them with events.
SETTLING_SECONDS = 90


def check_counted_once(install, tenant, acknowledged, seconds=SETTLING_SECONDS):
    """`acknowledged` holds the ids of all the tenant's events, whose senders sent no others."""
    assert acknowledged, "nothing was acknowledged, so nothing would be shown"
    events = install.all("events", tenant=tenant)
    stored, wanted = Counter(event["id"] for event in events), Counter(acknowledged)
    assert not wanted - stored, f"acknowledged but lost: {sorted(wanted - stored)[:10]}"
    assert not stored - wanted, f"stored twice or never sent: {sorted(stored - wanted)[:10]}"
    for check in (_check_folded, _check_rollups):
        _eventually(seconds, check, install, tenant, events)


def check_audit(install):
    """The log verifies, and each stored event has one seal. Nothing may be sending."""
    install.run("audit", "checkpoint")
    printed = install.run("audit", "verify")
    sealed, waiting = re.search(r"([\d,]+) events match their seals; (\S+) await", printed).groups()
    now, day = datetime.now(UTC), timedelta(days=1)
    # No rollup has senders, so these totals come from the events themselves.
    groups = _totals(install, now - day, now + day, group_by="sender")
    stored = sum(group["events"] for group in groups)
    assert (int(sealed.replace(",", "")), waiting) == (stored, "0"), printed


def _check_folded(install, tenant, events):
    sent = Counter(event["sender"] for event in events)
    folded = {row["sender"]: row["accepted"] for row in install.all("senders")}
    folded = {sender: folded.get(sender, 0) for sender in sent}
    assert folded == sent, f"folded {folded}, but stored {dict(sent)}"


def _check_rollups(install, tenant, events):
    times = [datetime.fromisoformat(event["time"]).timestamp() for event in events]
    for cut in CUTS:
        for width in (microseconds // 1_000_000 for microseconds in cut.widths):
            counts, sizes = Counter(), Counter()
            for event, seconds in zip(events, times, strict=True):
                fields = (event.get(field) or "" for field in ("decision", *cut.fields))
                key = (seconds // width * width, *fields)
                counts[key] += 1
                sizes[key] += event.get("bytes_out") or 0
            # Whole buckets, which the store answers from this rollup alone.
            start = datetime.fromtimestamp(min(times) // width * width, UTC)
            end = datetime.fromtimestamp((max(times) // width + 1) * width, UTC)
            query = {"tenant": tenant, "bucket": width, "group_by": ["decision", *cut.fields]}
            rolled_up = {
                (datetime.fromisoformat(group["bucket"]).timestamp(), *group["group"].values()): (
                    group["events"],
                    group["bytes_out"],
                )
                for group in _totals(install, start, end, **query)
            }
            raw = {key: (counts[key], sizes[key]) for key in counts}
            assert rolled_up == raw, f"rollup {cut.name}/{width} has {rolled_up}, events {raw}"


def _totals(install, start, end, **query):
    span = {"from": start.isoformat(), "to": end.isoformat()}
    return install.api("GET", "events/totals", params=span | query)["results"]


def _eventually(seconds, check, *arguments):
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check(*arguments)
        except AssertionError:
            if time.monotonic() >= deadline:
                raise
        time.sleep(0.5)
