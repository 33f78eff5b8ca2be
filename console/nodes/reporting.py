"""Nodes share only a database, so that is where each says that it is alive."""

import logging
import os
import socket
import threading
import time
from datetime import timedelta

from django.db import Error, connection
from django.db.models.functions import Now
from prometheus_client import REGISTRY

from console.nodes.models import Node
from console.nodes.queries import clock_offset
from runbooks.metrics import DELIVERIES

EVERY_SECONDS = 5
_FORGET_AFTER = timedelta(hours=1)

logger = logging.getLogger(__name__)


def keep_reporting(role: str) -> None:
    threading.Thread(target=_run, args=[role], name="reporting", daemon=True).start()


def report(role: str) -> None:
    attempts = [sample for family in DELIVERIES.collect() for sample in family.samples]
    facts = {
        "heard_at": Now(),
        "clock_offset": clock_offset(),
        "last_detection": REGISTRY.get_sample_value("sandwatch_last_detection_timestamp_seconds"),
        "deliveries": {s.labels["outcome"]: s.value for s in attempts if s.name.endswith("_total")},
    }
    name = f"{socket.gethostname()}:{os.getpid()}"
    if not Node.objects.filter(name=name, role=role).update(**facts):
        Node.objects.filter(heard_at__lt=Now() - _FORGET_AFTER).delete()
        Node.objects.create(name=name, role=role, **facts)


def _run(role: str) -> None:
    while True:
        try:
            report(role)
        except Error as error:
            logger.info("This node could not report: %s", error)
            connection.close()
        time.sleep(EVERY_SECONDS)
