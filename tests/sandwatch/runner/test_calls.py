"""Arguments, confirmations, budgets, artifacts and redaction."""

import json
import secrets
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from random import Random

import pytest
import time_machine

import sandwatch
from sandwatch.policy.reading import read_bundle
from sandwatch.runner.artifacts import Artifacts, Rejected
from sandwatch.runner.settings import ArtifactLimits, read_settings
from sandwatch.runner.vetting import check_bundle, check_hidden
from tests.support.policy import source
from tests.support.waiting import wait_for

REFUND = {
    "command": ["/bin/echo", "{order}", "{cents}"],
    "parameters": {
        "order": {"type": "text", "max_bytes": 20},
        "cents": {"type": "integer", "maximum": 5000},
    },
}
OWNER = {"tenant": "acme", "session": "s-1"}


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("refund", {"order": "a"}, "cents must be a whole number from 0 to 5000."),
        ("refund", {"order": "a", "cents": 5001}, "cents must be"),
        ("refund", {"order": "a", "cents": True}, "cents must be"),
        ("refund", {"order": "é" * 11, "cents": 1}, "order must be text of at most 20 bytes."),
        ("refund", {"order": "a\0", "cents": 1}, "order must be"),
        ("refund", {"order": "--help", "cents": 1}, "must not begin with a dash"),
        ("refund", {"order": "a", "cents": 1, "more": 1}, "The parameters are: order, cents."),
        ("convert_table", {"input": "/etc/passwd", "to": "csv"}, "the handle of an artifact"),
        ("convert_table", {"input": "file_" + "0" * 32, "to": ["csv"]}, "one of csv, json"),
        ("fetch", {"url": "file:///etc/passwd"}, "an http or https URL"),
        ("fetch", {"url": "http://a.test", "save_as": "../x"}, "save_as must be"),
    ],
)
def test_arguments_out_of_bounds_are_refused_by_name(rig, tool, arguments, message):
    result = rig(settings={"tools": {"refund": REFUND}}).call(tool, arguments)
    assert (result.status, result.reason) == ("refused", "invalid_arguments")
    assert message in result.message


def test_a_value_stays_one_argument(rig):
    result = rig(settings={"tools": {"refund": REFUND}}).call(
        "refund", {"order": "a; $(id)", "cents": 5}
    )
    assert result.stdout == "a; $(id) 5\n"


def test_text_cannot_become_an_option_after_a_flag(rig):
    count = {"command": ["/bin/grep", "-c", "{word}"], "parameters": {"word": {"type": "text"}}}
    result = rig(settings={"tools": {"count": count}}).call("count", {"word": "--version"})
    assert result.reason == "invalid_arguments"


def test_a_call_runs_under_the_bundle_that_admitted_it(rig, shared, monkeypatch):
    (shared / "decoy").write_text("on the host")
    runner = rig(filesystem={"read": [str(shared)]})
    authority, check = runner.runner.authority, runner.runner.authority.check

    def after_a_deploy(*arguments, **fields):
        authority.bundle = read_bundle(source("shell"))
        return check(*arguments, **fields)

    monkeypatch.setattr(authority, "check", after_a_deploy)
    result = runner.shell(f"cat {shared}/decoy")
    assert (result.exit_code, result.stdout) == (1, "")


def test_the_shell_is_off_even_if_the_bundle_lists_it(rig):
    result = rig(settings={"shell": False}, tools={"shell": {"roles": ["*"]}}).shell("true")
    assert (result.reason, "shell = true" in result.remedy) == ("unknown_tool", True)


def test_a_caller_whom_policy_refuses_learns_nothing_of_the_tool(rig):
    result = rig().call("python", {"wrong": 1}, role="guest")
    assert (result.reason, result.message) == (
        "tool_not_allowed",
        "This action is not available right now.",
    )


@pytest.mark.parametrize("by_bundle", [True, False])
def test_a_confirmation_is_for_one_call_with_those_very_arguments(rig, by_bundle):
    listed = {"refund": {"roles": ["*"], "tags": ["irreversible"] * by_bundle}}
    runner = rig(
        settings={"tools": {"refund": REFUND | {"irreversible": not by_bundle}}}, tools=listed
    )
    agreed = {"order": "a", "cents": 100}
    identity = runner.call("refund", agreed).confirmation

    def reason(arguments=agreed, **caller):
        return runner.call("refund", arguments, confirmation=identity, **caller).reason

    assert reason() == "confirmation_required"
    runner.runner.confirmations.approve(identity, "supervisor")
    assert reason(agreed | {"cents": 101}) == reason(session="s-2") == "confirmation_required"
    with time_machine.travel(timedelta(minutes=11)):
        assert reason() == "confirmation_required"
    assert reason({"cents": 100, "order": "a"}) == ""
    assert reason() == "confirmation_required"
    confirmed = runner.logged("tool_call", "decision", "approved_by")
    assert [each for each in confirmed if each != ("deny", None)] == [("allow", "supervisor")]


@pytest.mark.parametrize(
    "budget", [{"calls_per_session": 2}, {"settings": {"calls_per_session": 2}}]
)
def test_a_budget_stops_a_loop(rig, budget):
    runner = rig(**budget)
    assert [runner.shell("true").reason for _ in range(3)] == ["", "", "budget_exceeded"]
    assert runner.shell("true", session="s-2").status == "completed"


def test_overload_refuses_calls_and_a_shutdown_ends_them(rig):
    runner = rig(settings={"concurrent_calls": 1})
    with ThreadPoolExecutor() as pool:
        first = pool.submit(runner.shell, "sleep 20")
        wait_for(lambda: runner.runner.running_calls)
        assert runner.shell("true").reason == "overloaded"
        runner.runner.stop()
    assert (first.result().status, first.result().reason) == ("stopped", "runner_stopping")


def test_output_and_arguments_are_redacted_for_the_caller_and_the_log(rig):
    runner, secret = rig(), secrets.token_urlsafe(18)
    result = runner.shell(f"echo DB_PASSWORD={secret}; echo DB_PASSWORD={secret} >&2")
    assert "[redacted:" in result.stdout
    assert secret not in f"{result}{runner.events}"


def test_a_word_that_a_limit_cuts_short_is_dropped_since_it_could_be_a_secret(rig):
    result = rig(resources={"output_kib": 1}).python("print(' ' * 1000 + 'x' * 40)")
    assert result.stdout == " " * 1000


def test_an_artifact_carries_state_and_its_tags_within_one_session(rig):
    runner = rig()
    [table] = runner.shell("printf 'a; b;\\r\\n;;\\r\\n1;=2;\\r\\n' > out/t.csv").artifacts
    arguments = {"input": table.handle, "to": "json"}
    [made] = runner.call("convert_table", arguments).artifacts
    assert json.loads(runner.runner.artifacts.find(made.handle, **OWNER)[1]) == [
        {"a": "1", "b": "=2"}
    ]
    assert made.tags == ("network", "tool:convert_table", "tool:shell")
    [back] = runner.call("convert_table", {"input": made.handle, "to": "csv"}).artifacts
    assert runner.runner.artifacts.find(back.handle, **OWNER)[1] == b"a,b\r\n1,'=2\r\n"

    assert runner.call("convert_table", arguments, tenant="globex").reason == "artifact_not_found"
    assert runner.logged("file_access", "tenant", "resource_tenant") == [("globex", "acme")]
    assert runner.call("convert_table", arguments, session="s-2").reason == "artifact_not_found"
    with time_machine.travel(timedelta(minutes=61)):
        assert runner.call("convert_table", arguments).reason == "artifact_not_found"


def test_only_plain_small_files_without_secrets_are_kept(rig, shared):
    (shared / "decoy").write_text("on the host")
    runner = rig(settings={"artifacts": {"file_kib": 1}})
    result = runner.shell(
        f"cd out; ln -s {shared}/decoy link; mkfifo pipe; mkdir folder; truncate -s 2K big; "
        f"touch .hidden; echo '#!/bin/sh' > run; echo DB_PASSWORD={secrets.token_urlsafe(18)} > env"
    )
    assert [(each.name, "executable" in each.tags) for each in result.artifacts] == [("run", True)]
    assert result.rejected_files == {
        ".hidden": "bad_name",
        "big": "too_large",
        "env": "holds_secret",
        **dict.fromkeys(["folder", "link", "pipe"], "not_a_file"),
    }
    assert runner.shell(f"rmdir out; ln -s {shared} out").artifacts == []


def test_the_scan_reads_the_text_in_any_file_and_lets_noise_pass():
    store, noise = Artifacts(ArtifactLimits()), Random(1).randbytes(4_000_000)
    assert store.add("x", noise, tags=[], **OWNER).size == len(noise)
    line = f"\nDB_PASSWORD={secrets.token_urlsafe(18)}\n"
    for data in (line.encode("utf-16"), noise[:999] + line.encode() + noise[:999]):
        with pytest.raises(Rejected, match="holds_secret"):
            store.add("x", data, tags=[], **OWNER)


def test_one_session_cannot_take_all_the_room():
    store, data = Artifacts(ArtifactLimits(session_mib=1, total_mib=2)), bytes(900 * 1024)
    for session, fits in (("a", True), ("a", False), ("b", True), ("c", False)):
        if fits:
            store.add("x", data, tenant="", session=session, tags=[])
        else:
            with pytest.raises(Rejected, match="no_room"):
                store.add("x", data, tenant="", session=session, tags=[])


@pytest.mark.parametrize(
    ("part", "complaint"),
    [
        ({"filesystem": {"read": ["/"]}}, "would see /srv/runner through /"),
        ({"filesystem": {"write": ["/srv/runner/spool"]}}, "would see /srv/runner"),
        ({"filesystem": {"read": ["/proc"]}}, "would see /proc"),
        ({"filesystem": {"write": ["/data"], "read": ["/data/a/b"]}}, "into a link"),
        ({"filesystem": {"read": [tempfile.gettempdir()]}}, "other calls' files"),
        ({"filesystem": {"write": [str(Path(sandwatch.__file__).parents[1])]}}, "could change"),
        ({"syscalls": {"deny": ["execve"]}}, "no program can start without execve"),
        ({"syscalls": {"deny": ["ptraec"]}}, "does not know ptraec"),
    ],
)
def test_a_bundle_that_cannot_be_kept_safely_is_rejected(bwrap, part, complaint):
    with pytest.raises(ValueError, match=complaint):
        check_bundle(read_bundle(source(**part)), [Path("/srv/runner")])


def test_a_secret_may_not_lie_where_every_sandbox_looks():
    with pytest.raises(ValueError, match="through /usr"):
        check_hidden([Path("/usr/local/etc/secret")])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("shel = true", "unknown field `shel`"),
        ("shell = yes", "line 1"),
        ("[proxy]\nconnections = 0", "proxy.connections"),
        ("allowed_networks = ['lan']", "'lan'"),
        ("[tools.a]\ncommand = ['ls']", "absolute path"),
        ("[tools.a]\ncommand = ['/bin/ls', '{b}']", "not a parameter"),
        ("[credentials.a]\nurl='https://a.test'\nsecret_file='/no/such'\ntools=[]", "/no/such"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, text, complaint):
    (tmp_path / "runner.toml").write_text(text)
    with pytest.raises(ValueError, match=complaint):
        read_settings(tmp_path / "runner.toml")
