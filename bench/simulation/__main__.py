"""Which scripted incidents the detectors catch in 14 simulated days, and how often they cry wolf.

python -m bench.simulation [--seed 1]
"""

import argparse
from collections import Counter
from datetime import UTC, datetime, timedelta
from random import Random

from bench.install import throwaway_install
from bench.simulation.incidents import INCIDENTS

START = datetime(2026, 3, 2, tzinfo=UTC)
DAYS = 14
_CALM_DAYS = 3


def main(seed: int) -> None:
    from bench.simulation.playing import incident_at, play
    from runbooks.alerts.models import Alert, FindingRecord
    from runbooks.detection.models import Fault

    random, slot = Random(seed), timedelta(days=DAYS - _CALM_DAYS) / len(INCIDENTS)
    schedule = [
        (START + timedelta(days=_CALM_DAYS) + (index + random.uniform(0, 0.4)) * slot, incident)
        for index, incident in enumerate(random.sample(INCIDENTS, len(INCIDENTS)))
    ]
    events = play(random, START, DAYS, schedule)
    findings = FindingRecord.objects.exclude(detector="").select_related("alert")
    caught = 0
    for _, incident in schedule:
        own = [each for each in findings if incident_at(each.alert.opened_at, schedule) is incident]
        found = next((each for each in own if each.detector == incident.detector), None)
        pages = len({each.alert_id for each in own if each.alert.severity == "page"})
        caught += found is not None
        print(f"{incident.name:36} pages: {pages}  {found.title if found else 'MISSED'}")
    alerts = Alert.objects.exclude(detector="")
    false = [alert for alert in alerts if not incident_at(alert.opened_at, schedule)]
    for alert in false:
        if alert.severity == "page":
            print(f"False page, {alert.opened_at:%a %d %H:%M}: {alert.title}")
    print(f"Caught {caught} of {len(schedule)} incidents in {events:,} events")
    for severity in ("page", "ticket"):
        by_detector = Counter(alert.detector for alert in false if alert.severity == severity)
        print(f"False {severity}s a week: {by_detector.total() * 7 / DAYS:g} {dict(by_detector)}")
    for fault in Fault.objects.all():
        print(f"The detector {fault.detector} failed: {fault.error}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with throwaway_install():
        main(options.seed)
