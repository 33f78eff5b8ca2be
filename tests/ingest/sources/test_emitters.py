"""What each emitter's records mean, and above all which of them are denials."""

import json

import pytest

from ingest.sources.interface import Hints
from ingest.sources.reading import Reading
from tests.support.emitters import (
    AUDIT,
    ENVOY,
    FALCO,
    FLOW,
    KPROBE,
    LINES,
    OCSF,
    RECORDS,
    SECCOMP,
    SMOKESCREEN,
    SQUID,
    TIME,
)
from tests.support.pipeline import read
from trust.errors import Invalid

SKIPPED = "skipped"
AVC = "type=AVC msg=audit(1772446504.120:78): "
SELINUX = "avc:  denied  { read } for  pid=7 name=612062 scontext=u:r:container_t:s0 tclass=file"
ISTIO = (
    '[2026-03-02T10:15:04.120Z] "GET /a HTTP/1.1" 403 - {} - "-" 0 19 0 - "-" "{}" "r-1" '
    '"example.org" "{}" outbound|80||example.org - 10.0.0.9:80 10.0.0.5:41000 - default'
)


def verdict(record, source):
    events, report = read(record, source)
    assert (report.rejected, len(events) + report.skipped) == ([], 1)
    return events[0].decision if events else SKIPPED


def has(event, **fields):
    return {name: getattr(event, name) for name in fields} == fields


@pytest.mark.parametrize(
    ("source", "fields"),
    {
        "auditd": {"type": "syscall", "tool": "/bin/sh", "resource": "unshare"},
        "envoy": {"sandbox": "fd00::5", "bytes_out": 512, "bytes_in": 19},
        "falco": {"type": "detection", "decision": None, "destination": "203.0.113.9:443"},
        "hubble": {"sandbox": "agents/sb-91", "destination": "203.0.113.9:443"},
        "ocsf": {"sandbox": "sb-91", "destination": "example.org:443", "policy": ""},
        "smokescreen": {"role": "analyst", "sandbox": "10.0.0.5", "call": "c-1"},
        "squid": {"destination": "example.org:443", "bytes_in": 3900, "bytes_out": None},
        "tetragon": {"type": "file_access", "resource": "/etc/shadow", "policy": "no-shadow"},
    }.items(),
)
def test_a_record_is_recognised_and_read(source, fields):
    [event], _ = read(RECORDS[source], "auto")
    assert has(event, **{"source": source, "decision": "deny"} | fields)
    assert event.time.isoformat().startswith("2026-03-02T10:15:04.120")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        *((SECCOMP.replace("0x50001", c), "deny") for c in ("0x0", "0x80000000", "0x30000")),
        (SECCOMP.replace("0x50001", "0x7ffc0000"), "allow"),
        (SECCOMP.replace("0x50001", '0x7ffc0000AUID="unset"'), "allow"),
        (SECCOMP.replace("0x50001", '0x0\x1dAUID="unset"'), "deny"),
        (SECCOMP.replace("0x50001", "0x7fc00000"), None),
        (SECCOMP.replace(AUDIT, "[ 9.1] audit: type=1326 audit(1772446504.120:77): "), "deny"),
        (
            "type=SECCOMP msg=audit(03/25/2026 10:15:04.120:7) : syscall=bpf code=kill-process",
            "deny",
        ),
        (f"{AVC}{SELINUX} permissive=0", "deny"),
        (f"{AVC}{SELINUX}", "deny"),
        (f"{AVC}{SELINUX} permissive=1", "allow"),
        (f"{AVC.replace('AVC', 'USER_AVC')}pid=1 msg='{SELINUX} permissive=1'", "allow"),
        (f"{AVC.replace('AVC', 'USER_CMD')}msg='{SELINUX}'", SKIPPED),
        (f'{AVC}apparmor="DENIED" operation="open" name="/etc/permissive=1"', "deny"),
        (f'{AVC}apparmor="ALLOWED" operation="open"', "allow"),
        (f'{AVC}apparmor="STATUS" operation="profile_load"', SKIPPED),
        ("Mar  2 10:15:04 node-1 systemd[1]: Started a unit.", SKIPPED),
    ],
)
def test_only_a_block_is_a_denial_in_the_audit_log(line, expected):
    assert verdict(line, "auditd") == expected


def test_audit_strings_in_hex_are_decoded_and_an_unblocked_denial_is_marked():
    [event], _ = read(f"node=n-1 {AVC}{SELINUX} permissive=1", "auditd")
    assert has(event, resource="a b", runner="n-1", policy="container_t", type="file_access")
    assert event.attributes["would_deny"] == "selinux_read"


@pytest.mark.parametrize(
    ("code", "expected"),
    {
        "TCP_DENIED_REPLY/403": "deny",
        "TCP_DENIED/200": "deny",
        "TCP_DENIED/407": SKIPPED,
        "TCP_DENIED/401": SKIPPED,
        "TCP_MISS/403": "allow",
        "TCP_MISS_ABORTED/000": "allow",
        "NONE_NONE/503": None,
    }.items(),
)
def test_squid_denies_by_its_own_code_and_not_by_the_status(code, expected):
    assert verdict(SQUID.replace("TCP_DENIED/403", code), "squid") == expected


def test_squid_keeps_identical_lines_apart_and_refuses_another_format():
    custom = '1772446504.120 10.0.0.5:4100 a.test:443 1.1 CONNECT 403 TCP_DENIED:HIER_NONE "curl"'
    events, report = read(f"{SQUID}\n{SQUID}\n{custom}", "auto")
    assert len({event.id for event in events}) == 2
    assert [(bad.line, "`logformat`" in bad.error) for bad in report.rejected] == [(3, True)]


@pytest.mark.parametrize(
    ("flags", "details", "status", "expected"),
    [
        ("-", "via_upstream", 403, "allow"),
        ("UAEX", "ext_authz_denied", 200, "deny"),
        ("UAEX", None, 403, "deny"),
        ("UAEX", "ext_authz_error", 403, None),
        ("-", "direct_response", 403, "deny"),
        ("-", "direct_response", 301, None),
        ("NR", "route_not_found", 404, None),
    ],
)
def test_envoy_denies_only_by_its_own_filters(flags, details, status, expected):
    given = {"response_flags": flags, "response_code_details": details, "response_code": status}
    assert verdict(ENVOY | given, "envoy") == expected


def test_a_user_agent_cannot_change_the_destination_in_envoys_text():
    agent = 'x" "r-0" "harmless.test" "-'
    lines = [
        ISTIO.format("rbac_access_denied_matched_policy[none]", agent, "-"),
        ISTIO.format("via_upstream", "curl/8", "203.0.113.9:80"),
        '[2026-03-02T10:15:04Z] "POST / HTTP/2" 403 UAEX 7 0 1 - "-" "a b" "r" "example.org" "-"',
    ]
    events, _ = read("\n".join(lines), "auto")
    assert [(e.decision, e.destination, e.sandbox) for e in events] == [
        ("deny", "example.org", "10.0.0.5"),
        ("allow", "example.org", "10.0.0.5"),
        ("deny", "example.org", ""),
    ]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"drop_reason_desc": "POLICY_DENY"}, "deny"),
        ({"drop_reason_desc": None, "drop_reason": 133}, "deny"),
        ({"drop_reason_desc": None, "l7": {"dns": {"query": "a.test."}}}, "deny"),
        ({"drop_reason_desc": "STALE_OR_UNROUTABLE_IP"}, None),
        ({"drop_reason_desc": None}, None),
        ({"verdict": "AUDIT"}, "allow"),
        ({"verdict": "FORWARDED"}, "allow"),
        ({"verdict": "FORWARDED", "reply": True}, SKIPPED),
        ({"verdict": "FORWARDED", "traffic_direction": "INGRESS"}, SKIPPED),
        ({"verdict": "TRACED"}, SKIPPED),
    ],
)
def test_only_a_policy_drop_is_a_denial_in_hubble(change, expected):
    assert verdict({"flow": FLOW | change}, "hubble") == verdict(FLOW | change, "auto") == expected


def test_tetragon_joins_an_exit_to_its_exec_and_denies_only_what_it_enforced():
    process = {"process": KPROBE["process"]}
    sockets = [{"sock_arg": {"daddr": "0.0.0.0"}}, {"sockaddr_arg": {"addr": "::1", "port": 22}}]
    watched = KPROBE | {"action": "KPROBE_ACTION_POST", "args": sockets}
    kinds = {"process_exec": process, "process_lsm": watched, "process_exit": process}
    events, _ = read([{kind: body, "time": TIME} for kind, body in kinds.items()], "tetragon")
    assert [(e.type, e.decision, e.call, e.destination) for e in events] == [
        ("tool_call", None, "e-1", ""),
        ("egress", None, "e-1", "[::1]:22"),
        ("tool_result", None, "e-1", ""),
    ]


def test_a_smokescreen_tunnel_is_one_decision_with_its_bytes_in_the_result():
    reported = SMOKESCREEN | {"allow": True, "enforce_would_deny": True}
    closed = reported | {"msg": "CANONICAL-PROXY-CN-CLOSE", "bytes_out": 900}
    [call, result], report = read([{"level": "info", "msg": "starting"}, reported, closed], "auto")
    assert has(call, type="egress", decision="allow")
    assert call.attributes["would_deny"] == "default rule policy used"
    assert has(result, type="tool_result", decision=None, call=call.call, bytes_out=900)
    assert report.skipped == 1


def test_smokescreen_is_read_in_its_text_format():
    line = (
        'time="2026-03-02T11:15:04+01:00" level=warning msg=CANONICAL-PROXY-DECISION allow=false '
        r'decision_reason="a \"b\" allow=true" start_time="2026-03-02 10:15:04.12 +0000 UTC"'
    )
    [event], _ = read(line, "auto")
    assert has(event, decision="deny", reason='a "b" allow=true')
    assert event.time.microsecond == 120_000


def test_falco_reports_on_itself_apart_and_names_the_setting_for_text():
    [event], _ = read(FALCO | {"rule": "Falco internal: syscall event drop"}, "falco")
    assert event.type == "other"
    _, report = read("10:15:04.120345678: Warning a shell was opened", "falco")
    assert "json_output" in report.rejected[0].error


def test_ocsf_events_of_one_sandbox_stay_apart_and_one_without_a_time_takes_the_last():
    finding = OCSF | {"class_uid": 2004, "finding_info": {"title": "Proxy bypass"}}
    timeless = {key: value for key, value in OCSF.items() if key != "time"}
    events, report = read("\n".join(map(json.dumps, [timeless, OCSF, finding, timeless])), "ocsf")
    assert [event.decision for event in events] == ["deny", None, "deny"]
    assert (len({e.id for e in events}), len({e.time for e in events})) == (3, 1)
    assert (events[2].attributes["time_inferred"], report.rejected[0].line) == (True, 1)


def test_openshells_shorthand_is_read_from_the_file_and_from_the_command():
    lines = [
        "2026-03-02T10:15:03.000Z INFO openshell_sandbox: Loading the policy",
        "2026-03-02T10:15:04.120Z OCSF NET:OPEN [MED] DENIED /bin/git(8) -> example.org:22 "
        "[policy:- engine:opa] [reason:no matching policy]",
        "[1772446504.120] [sandbox] [OCSF ] [ocsf] HTTP:GET [INFO] ALLOWED GET "
        "https://example.org/a [policy:docs engine:opa]",
        "2026-03-02T10:15:05.000Z OCSF NET:LISTEN [INFO] 10.200.0.1:3128",
    ]
    [denied, allowed], report = read("\n".join(lines), "auto")
    assert has(denied, tool="/bin/git", destination="example.org:22", reason="no matching policy")
    assert has(allowed, decision="allow", destination="example.org:443", policy="docs")
    assert (denied.time, report.skipped) == (allowed.time, 2)


def test_istios_black_hole_is_a_denial_and_extra_columns_give_no_wrong_destination():
    lines = [
        '[2026-03-02T10:15:04Z] "- - -" 0 UH - - "-" 0 0 0 - "-" "-" "-" "-" "-" '
        "BlackHoleCluster - 203.0.113.9:443 10.0.0.5:41000 - -",
        'ACCESS [2026-03-02T10:15:04Z] "GET / HTTP/2" 403 UAEX 0 0 3 - "a" "b" "c" "d" "e" "f" "g"',
    ]
    events, _ = read("\n".join(lines), "auto")
    assert [(e.decision, e.destination) for e in events] == [
        ("deny", "203.0.113.9:443"),
        ("deny", ""),
    ]


def test_falcos_text_with_a_date_is_rejected_and_not_taken_for_its_own_log():
    _, report = read(f"{TIME[:-1]}+0000: Warning a shell was opened", "falco")
    assert "json_output" in report.rejected[0].error


@pytest.mark.parametrize("headers", ['"a"b" "curl" "r-1"', '"-" "curl" "r"1"'])
def test_a_quote_in_a_clients_header_does_not_hide_its_denial_in_envoys_text(headers):
    line = f'[{TIME}] "POST / HTTP/2" 403 UAEX 7 0 1 - {headers} "example.org" "-"'
    [event], _ = read(line, "envoy")
    assert has(event, decision="deny", destination="example.org")


def test_envoys_keys_may_be_in_camel_case():
    given = {"responseCodeDetails": "rbac_access_denied", "responseFlags": "-", "startTime": TIME}
    assert verdict(given, "auto") == "deny"


def test_a_flow_is_read_with_protobufs_own_spelling_of_keys_and_enums():
    flow = {
        "time": TIME,
        "verdict": 2,
        "dropReasonDesc": "POLICY_DENIED",
        "trafficDirection": 2,
        "IP": FLOW["IP"],
        "l4": {"TCP": {"destinationPort": 443}},
        "source": {"namespace": "agents", "podName": "sb-91"},
    }
    [event], _ = read({"flow": flow}, "auto")
    assert has(event, decision="deny", sandbox="agents/sb-91", destination="203.0.113.9:443")


def test_a_programs_name_is_not_taken_for_its_destination_in_openshells_shorthand():
    line = f"{TIME} OCSF NET:OPEN [MED] DENIED /tmp/a harmless.test:443 b(8) -> example.org:22"
    [event], _ = read(line, "ocsf")
    assert event.destination == "example.org:22"


@pytest.mark.parametrize(
    ("action", "end", "expected"),
    [
        ("SIGKILL", {"signal": "SIGKILL"}, "deny"),
        ("SIGKILL", {}, "allow"),
        ("SIGKILL", {"status": 1}, "allow"),
        ("SIGKILL", {"process": {"exec_id": "e-2"}}, "deny"),
        ("OVERRIDE", {"status": 1}, "deny"),
    ],
)
def test_a_kill_that_its_process_outlived_was_only_monitored(action, end, expected):
    records = [
        {"process_kprobe": KPROBE | {"action": f"KPROBE_ACTION_{action}"}, "time": TIME},
        {"process_exec": {"process": {"exec_id": "e-3"}}, "time": TIME},
        {"process_exit": {"process": KPROBE["process"]} | end, "time": TIME},
    ]
    events, _ = read(records, "tetragon")
    assert [event.decision for event in events] == [expected, None, None]
    assert ("would_deny" in events[0].attributes) == (expected == "allow")


def test_the_wait_for_a_killed_process_to_exit_holds_few_records_and_loses_none():
    def chunks():
        nonlocal given
        for given in range(1, 3001):  # noqa: B007
            yield LINES["tetragon"].encode() + b"\n"
        raise Invalid("The data is cut short.")

    given, ahead = 0, []
    with pytest.raises(Invalid):
        ahead.extend(given - line for line, _ in Reading("tetragon", chunks(), Hints()))
    assert (max(ahead) < 1500, len(ahead) >= 2999) == (True, True)


@pytest.mark.parametrize("source", ["envoy", "smokescreen", "squid"])
def test_a_key_in_a_hosts_name_is_redacted_before_the_name_is_put_in_lower_case(source):
    key = "AKIA" + "Q3ZT7XK2" * 2
    [event], _ = read(LINES[source].replace("example.org", f"{key}.Example.ORG"), source)
    assert key.lower() not in repr(event).lower()
    assert event.destination.endswith("].example.org:443")


def test_a_secret_in_a_links_target_is_not_kept_in_hex():
    target = ("/tmp/a ghp_" + "aB3dE6gH9" * 4).encode().hex().upper()
    [event], _ = read(f'{AVC}apparmor="DENIED" operation="link" target={target}', "auditd")
    assert event.attributes["target"].startswith("/tmp/a [redacted:")
