"""One line of the audit log as an event."""

import re
from contextlib import suppress
from typing import Any

from ingest.sources.auditd.syscalls import syscall_name
from ingest.sources.fields import event_of
from ingest.sources.interface import BadRecord, Record, Skipped, Source
from sandwatch.events import Event

_HEADER = re.compile(
    r"(?:\bnode=(?P<node>\S{1,255}) )?(?:\btype=(?P<type>[\w\[\]]{1,40}) )?\b(?:msg=)?"
    r"audit\((?P<time>[0-9][0-9/:. -]{0,40}):(?P<serial>[0-9]+)\) ?:"
)
_PAIR = re.compile(r"""(?<![\w-])([A-Za-z_][\w-]*+)=(?:"([^"]*+)"|'|([^\s'\x1d]*+))""")
_SELINUX = re.compile(r"\bavc: +(denied|granted) +\{([^{}]*)\}")
_UNSTAMPED = re.compile(r"""\bavc: +denied|\bapparmor="?DENIED|\bSECCOMP auid=""")
_CODE = re.compile(r"0x[0-9a-f]+")
# By the upper half of `code`; `ausearch -i` prints the names.
_ACTIONS = {
    0x0000: "kill",
    0x8000: "kill",
    0x0003: "trap",
    0x0005: "errno",
    0x7FC0: "user-notify",
    0x7FF0: "trace",
    0x7FFC: "log",
    0x7FFF: "allow",
}
_SECCOMP_VERDICTS = dict.fromkeys(("kill", "trap", "errno"), "deny") | dict.fromkeys(
    ("log", "allow"), "allow"
)
_APPARMOR_VERDICTS = {"DENIED": "deny", "KILL": "deny", "ALLOWED": "allow", "AUDIT": "allow"}
# The kernel writes these in hex, without quotes, if they hold a space or a quote.
_MAY_BE_HEX = ("comm", "exe", "name", "path", "profile", "target", "srcname", "peer", "ocomm")
_FILE_CLASSES = ("file", "dir", "lnk_file", "chr_file", "blk_file", "sock_file", "fifo_file")


def knows(content: Any) -> bool:
    return isinstance(content, str) and _HEADER.search(content) is not None


def read(record: Record) -> Event | Skipped:
    if not isinstance(line := record.content, str):
        raise BadRecord("The record is JSON with no audit line under `log` or `message`.")
    if not (header := _HEADER.search(line)):
        if _UNSTAMPED.search(line):
            raise BadRecord("The line has no `audit(time:serial)`; read audit.log or the kernel's.")
        return Skipped("A line that is no audit record.")
    body, kind = line[header.end() :].replace("\xa0", " "), header["type"]
    facts = _facts(body, is_raw=":" not in header["time"])
    if kind in ("SECCOMP", "1326", "UNKNOWN[1326]"):
        found = _seccomp(facts)
    elif kind and not re.search("AVC|APPARMOR|1400|1107|150[0-9]", kind):
        found = None  # Such a record may quote a denial, as a logged command does.
    elif "apparmor" in facts:
        found = _apparmor(facts)
    else:
        found = _selinux(facts, avc) if (avc := _SELINUX.search(body)) else None
    if found is None:
        return Skipped("An audit record that is no verdict of seccomp, AppArmor or SELinux.")
    return event_of(
        "file_access" if found.pop("is_file", False) else "syscall",
        record.time(header["time"]),
        facts | {"serial": header["serial"], "would_deny": found.pop("would_deny", None)},
        runner=header["node"] or record.envelope.get("host"),
        tool=facts.get("exe") or facts.get("comm"),
        **found,
    )


def _facts(body: str, is_raw: bool) -> dict[str, Any]:
    facts = {}
    # Some shippers drop the separator before the fields that auditd adds.
    for key, quoted, bare in _PAIR.findall(re.sub(r"(?<=[0-9a-f])(?=AUID=)", " ", body)):
        facts[key] = quoted or bare
        if bare and is_raw and key in _MAY_BE_HEX:
            with suppress(ValueError):
                facts[key] = bytes.fromhex(bare).decode(errors="replace")
    return facts


def _seccomp(facts: dict[str, Any]) -> dict[str, Any]:
    if not (code := facts.get("code", "").lower()):
        raise BadRecord("The seccomp record is cut off before its `code`.")
    if number := _CODE.fullmatch(code):
        action = _ACTIONS.get(int(number[0], 16) >> 16, "unknown")
    else:
        action = "kill" if code.startswith("kill") else code
    name = facts.get("SYSCALL") or syscall_name(facts.get("arch", ""), facts.get("syscall", ""))
    return {
        "decision": _SECCOMP_VERDICTS.get(action),
        "reason": f"seccomp_{action}",
        "resource": name,
    }


def _apparmor(facts: dict[str, Any]) -> dict[str, Any] | None:
    if not (decision := _APPARMOR_VERDICTS.get(facts["apparmor"])):
        return None
    operation, name = facts.get("operation", "denied"), facts.get("name", "")
    reason = f"apparmor_{operation}"
    return {
        "decision": decision,
        "reason": reason,
        "would_deny": reason if facts["apparmor"] == "ALLOWED" else None,
        "policy": facts.get("profile") or facts.get("label"),
        "resource": name or facts.get("capname") or facts.get("peer"),
        "is_file": name.startswith("/") and not operation.endswith(("mount", "pivotroot")),
    }


def _selinux(facts: dict[str, Any], avc: re.Match[str]) -> dict[str, Any]:
    reason = "_".join(["selinux", *avc[2].split()])
    is_permissive = facts.get("permissive", "").startswith("1")
    return {
        "decision": "deny" if avc[1] == "denied" and not is_permissive else "allow",
        "reason": reason,
        "would_deny": reason if avc[1] == "denied" and is_permissive else None,
        # The type, such as container_t. The categories after it differ for each container.
        "policy": "".join(facts.get("scontext", "").split(":")[2:3]),
        "resource": facts.get("path") or facts.get("name") or facts.get("tclass"),
        "is_file": facts.get("tclass") in _FILE_CLASSES,
    }


SOURCE = Source(knows, read, writes_text=True)
