"""This machine's disk and clock."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from console.doctor.findings import Finding

LEAST_BYTES = 256 * 1024**2
COMFORTABLE_BYTES = 2 * 1024**3
# Leases, grants and the detectors' windows go by each node's own clock.
CLOCK_SECONDS = 2
CLOCK_REMEDY = "Turn time synchronisation on, as with `timedatectl set-ntp true`."


def check_disk(folder: Path) -> Iterator[Finding]:
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
        probe.write(b"\0")
    free = shutil.disk_usage(nearest).free
    text = f"{free / 1024**3:,.1f} GiB is free for {folder}."
    if free >= COMFORTABLE_BYTES:
        yield Finding("disk", "ok", text)
    else:
        remedy = "Make room, or keep events for less time with `sandwatch retention`."
        yield Finding("disk", "failed" if free < LEAST_BYTES else "warning", text, remedy)


def check_clock() -> Iterator[Finding]:
    from django.conf import settings
    from django.utils import timezone

    from console.nodes.queries import clock_offset, live_nodes
    from trust.audit.models import AuditEntry

    newest = AuditEntry.objects.order_by("id").values_list("time", flat=True).last()
    ahead = (newest - timezone.now()).total_seconds() if newest else 0
    offsets = {"This machine": clock_offset()}
    offsets |= {f"The {node}": node.clock_offset for node in live_nodes()}
    faults = [
        f"{who} is {abs(offset):,.0f} s {'ahead of' if offset > 0 else 'behind'} the database."
        for who, offset in offsets.items()
        if abs(offset) > CLOCK_SECONDS
    ]
    if ahead > CLOCK_SECONDS:
        faults.append(f"The audit log's last entry is {ahead:,.0f} s in the future.")
    for fault in faults:
        yield Finding("clock", "failed", fault, CLOCK_REMEDY)
    if not faults and settings.DATABASE_URL:
        yield Finding("clock", "ok", "This machine and each node agree with the database.")
    elif not faults:
        yield Finding("clock", "ok", "It has not gone back; there is no other to compare it with.")
