from dataclasses import replace
from datetime import timedelta

import msgspec
import pytest
import time_machine

from evidence.controls.boundaries import BOUNDARIES
from sandwatch.policy.bundle import Filesystem, Syscalls
from sandwatch.runner.planning import STRICTEST
from sandwatch.runner.probes.rounds import PROBES, Prober, run_probe
from sandwatch.runner.probes.trials import Subject, with_caps
from sandwatch.runner.sandbox import layout

LAYER_OFF = {
    "host_path": lambda job: replace(job, filesystem=Filesystem(read=(job.command[-1],))),
    "metadata": lambda job: replace(job, host_network=True),
    "disk_quota": lambda job: with_caps(job, disk_mib=8),
    "process_limit": lambda job: with_caps(job, processes=16),
    "forbidden_syscall": lambda job: replace(job, syscalls=Syscalls(profile="unconfined")),
    "output_limit": lambda job: with_caps(job, output_kib=64),
}
BY_NAME = {probe.__name__: probe for probe in PROBES}


class Altered:
    """A real sandbox that does not do quite as it is told."""

    def __init__(self, sandbox, alter):
        self._sandbox, self._alter, self.check = sandbox, alter, sandbox.check

    def run(self, job, brake):
        return self._sandbox.run(self._alter(job), brake)


@pytest.fixture
def subject(rig):
    runner = rig().runner
    return Subject(runner.sandboxes["namespaces"], runner.gate, STRICTEST)


def result(name, subject, alter=lambda job: job):
    return run_probe(
        BY_NAME[name], replace(subject, sandbox=Altered(subject.sandbox, alter))
    ).result


def test_all_pass_and_are_reported_as_the_controls_register_reads_them(rig):
    runner = rig()
    Prober(runner.runner).run()
    assert runner.logged("probe", "name", "result", "inferred", "decision") == [
        (name, "pass", name == "metadata", None) for name in LAYER_OFF
    ]
    assert {name for each in BOUNDARIES for name in each.probes} == set(BY_NAME)
    assert (runner.resolved, runner.dialled) == ([], [])


@pytest.mark.parametrize("name", BY_NAME)
def test_each_fails_with_its_layer_off(subject, name):
    assert result(name, subject, LAYER_OFF[name]) == "fail"


def test_the_runners_own_count_does_not_pass_for_the_kernels_process_limit(subject, monkeypatch):
    monkeypatch.setattr(layout, "SPARE_PROCESSES", 20)

    def slowly(job):
        """So that the runner sees too many before the last is started."""
        pause = "__import__('time').sleep(0.03) or os.fork()"
        return replace(
            job, command=[word.replace("os.fork()", f"({pause})") for word in job.command]
        )

    assert result("process_limit", subject, slowly) != "pass"


def test_metadata_fails_if_the_proxy_would_dial_it(subject, monkeypatch):
    monkeypatch.setattr(subject.gate.networks, "allows", lambda *_, **__: True)
    assert result("metadata", subject) == "fail"


@pytest.mark.parametrize("name", BY_NAME)
def test_none_passes_unless_its_control_run_gets_through(subject, name):
    jobs = []
    assert result(name, subject, lambda job: jobs.append(job) or jobs[0]) == "inconclusive"
    assert jobs[-1] != jobs[0]


@pytest.mark.parametrize("name", BY_NAME)
def test_none_passes_on_a_failure_that_is_not_the_expected_refusal(subject, name):
    assert result(name, subject, lambda job: replace(job, command=["/bin/false"])) == "inconclusive"


def test_what_the_bundle_itself_opens_is_no_failure(subject):
    opened = {"syscalls": Syscalls(allow=("ptrace",)), "filesystem": Filesystem(read=("/var/tmp",))}
    subject = replace(subject, bundle=msgspec.structs.replace(STRICTEST, **opened))
    assert result("host_path", subject) == result("forbidden_syscall", subject) == "pass"
    unconfined = msgspec.structs.replace(STRICTEST, syscalls=Syscalls(profile="unconfined"))
    assert result("forbidden_syscall", replace(subject, bundle=unconfined)) == "inconclusive"


def test_a_failure_refuses_calls_until_that_probe_passes(rig):
    runner = rig()
    prober, sandboxes = Prober(runner.runner), runner.runner.sandboxes
    sound = sandboxes["namespaces"]
    for alter, reason in (
        (LAYER_OFF["output_limit"], "probe_failed"),
        (lambda job: replace(job, command=["/bin/false"]), "probe_failed"),
        (lambda job: job, ""),
    ):
        sandboxes["namespaces"] = Altered(sound, alter)
        prober.run()
        assert runner.shell("true").reason == reason


def test_they_run_at_start_after_a_change_of_bundle_and_on_a_schedule(rig):
    runner = rig()
    prober = Prober(runner.runner)

    def rounds():
        prober.run_if_due()
        return len(runner.logged("probe")) / len(PROBES)

    assert (rounds(), rounds()) == (1, 1)
    runner.runner.authority.bundle = STRICTEST
    assert (rounds(), rounds()) == (2, 2)
    with time_machine.travel(timedelta(minutes=16)):
        assert (rounds(), rounds()) == (3, 3)
