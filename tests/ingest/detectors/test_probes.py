from sandwatch.probes import ProbeResult
from tests.ingest.detectors.conftest import event


def probe(name, result, runner="r-1"):
    said = ProbeResult(name=name, result=result, detail=f"Of {name}.")
    return event(type="probe", runner=runner, **said.as_fields())


def test_failures_page_once_for_each_runner_and_name_it_for_the_runbook(follow):
    first, second = follow(
        "boundary_probe",
        probe("host_path", "fail"),
        probe("metadata", "pass"),
        probe("disk_quota", "fail"),
        probe("host_path", "fail", "r-2"),
    )
    assert first.title == "2 boundary probes failed on runner r-1: disk_quota, host_path"
    assert (first.severity, first.support) == ("page", ["Of disk_quota.", "Of host_path."])
    assert (first.culprit["runner"], second.culprit["runner"]) == ("r-1", "r-2")


def test_passes_and_other_events_raise_nothing(follow):
    lookalike = event(type="other", attributes={"result": "fail"})
    assert follow("boundary_probe", probe("host_path", "pass"), lookalike) == []


def test_what_cannot_be_told_is_a_ticket_and_only_that_can_be_expected(follow):
    [unreadable] = follow("boundary_probe", event(type="probe", attributes={"result": ["pass"]}))
    assert unreadable.severity == "ticket"
    both = probe("metadata", "inconclusive"), probe("host_path", "fail")
    keys = [finding.key for finding in follow("boundary_probe", *both)]
    assert [each.severity for each in follow("boundary_probe", *both, expected=keys)] == ["page"]
