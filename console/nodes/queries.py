import time
from datetime import timedelta

from django.db import connection
from django.db.models.functions import Now

from console.nodes.models import Node

SILENT_AFTER = timedelta(seconds=30)


def live_nodes() -> list[Node]:
    return list(Node.objects.filter(heard_at__gt=Now() - SILENT_AFTER).order_by("role", "name"))


def clock_offset() -> float:
    """Seconds by which this machine is surely ahead of the database; a slow answer adds none."""
    if connection.vendor != "postgresql":
        return 0
    with connection.cursor() as cursor:
        before = time.time()
        cursor.execute("SELECT extract(epoch FROM clock_timestamp())")
        theirs, after = float(cursor.fetchone()[0]), time.time()
    return min(max(before, theirs), after) - theirs
