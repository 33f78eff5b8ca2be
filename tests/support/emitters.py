"""One record of each emitter's format, each of which gives one event."""

import json

TIME = "2026-03-02T10:15:04.120345678Z"
POD = {"namespace": "agents", "name": "sb-91"}

FALCO = {
    "time": TIME,
    "hostname": "node-1",
    "rule": "Outbound connection",
    "priority": "Warning",
    "output": "Warning a connection left the sandbox",
    "output_fields": {
        "k8s.ns.name": "agents",
        "k8s.pod.name": "sb-91",
        "proc.name": "curl",
        "fd.name": "10.0.0.5:41000->203.0.113.9:443",
    },
}
FLOW = {
    "time": TIME,
    "verdict": "DROPPED",
    "drop_reason_desc": "POLICY_DENIED",
    "traffic_direction": "EGRESS",
    "IP": {"source": "10.0.0.5", "destination": "203.0.113.9"},
    "l4": {"TCP": {"destination_port": 443}},
    "source": {"namespace": "agents", "pod_name": "sb-91"},
}
KPROBE = {
    "process": {"exec_id": "e-1", "binary": "/bin/cat", "arguments": "/etc/shadow", "pod": POD},
    "function_name": "security_file_permission",
    "args": [{"file_arg": {"path": "/etc/shadow"}}, {"int_arg": 4}],
    "action": "KPROBE_ACTION_SIGKILL",
    "policy_name": "no-shadow",
}
SMOKESCREEN = {
    "level": "warning",
    "msg": "CANONICAL-PROXY-DECISION",
    "id": "c-1",
    "start_time": TIME,
    "allow": False,
    "decision_reason": "default rule policy used",
    "requested_host": "example.org:443",
    "inbound_remote_addr": "10.0.0.5:41000",
    "role": "analyst",
}
ENVOY = {
    "start_time": TIME,
    ":authority": "example.org:443",
    "response_code": 403,
    "response_flags": "-",
    "response_code_details": "rbac_access_denied_matched_policy[none]",
    "upstream_host": None,
    "downstream_remote_address": "[fd00::5]:41000",
    "bytes_received": "512",
    "bytes_sent": 19,
}
OCSF = {
    "class_uid": 4001,
    "time": 1772446504120,
    "action_id": 2,
    "status_detail": "no matching policy",
    "metadata": {"uid": "sb-91"},
    "container": {"uid": "sb-91"},
    "dst_endpoint": {"domain": "example.org", "port": 443},
    "actor": {"process": {"name": "/usr/bin/curl"}},
    "firewall_rule": {"name": "-"},
}
SQUID = "1772446504.120    0 10.0.0.5 TCP_DENIED/403 3900 CONNECT example.org:443 - HIER_NONE/- -"
AUDIT = "type=SECCOMP msg=audit(1772446504.120:77): "
SECCOMP = AUDIT + 'pid=7 comm="sh" exe="/bin/sh" arch=c000003e syscall=272 code=0x50001'
SPAN = {"name": "execute_tool shell", "startTimeUnixNano": "1772446504120000000"}

RECORDS = {
    "auditd": SECCOMP,
    "envoy": ENVOY,
    "falco": FALCO,
    "hubble": {"flow": FLOW},
    "native": {"time": TIME, "type": "tool_call", "tool": "shell", "decision": "deny"},
    "ocsf": OCSF,
    "opa": {"decision_id": "d-1", "timestamp": TIME, "result": False, "input": {"tool": "sh"}},
    "otlp": {"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]},
    "smokescreen": SMOKESCREEN,
    "squid": SQUID,
    "tetragon": {"process_kprobe": KPROBE, "time": TIME},
}
LINES = {name: r if isinstance(r, str) else json.dumps(r) for name, r in RECORDS.items()}
