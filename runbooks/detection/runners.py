"""What the detector of runners' health is told about them."""

from fleet.runners.queries import runners_serving
from ingest.detectors.runner_facts import RunnerFacts
from trust.scope import EVERYTHING


def runner_facts(fleet: str) -> list[RunnerFacts]:
    runners = runners_serving(EVERYTHING, fleet=fleet)
    return [RunnerFacts(name=runner.name, last_seen=runner.last_seen) for runner in runners]
