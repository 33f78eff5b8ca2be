"""One of Tetragon's records as an event."""

from typing import Any

from ingest.sources.addresses import joined, pod_name
from ingest.sources.decoding import dig
from ingest.sources.fields import event_of
from ingest.sources.interface import BadRecord, Record, Skipped, Source
from ingest.sources.tetragon.kills import check_kills
from sandwatch.events import Event, EventType

_HOOKS = ("process_kprobe", "process_tracepoint", "process_lsm", "process_uprobe", "process_usdt")
_KINDS = ("process_exec", "process_exit", *_HOOKS)
_OTHERS = ("process_loader", "process_throttle", "rate_limit_info")
_ENFORCING = ("SIGKILL", "SIGNAL", "OVERRIDE", "NOTIFYENFORCER", "NOTIFYKILLER")
_PATHS = ("file_arg.path", "path_arg.path", "linux_binprm_arg.path")
_ADDRESSES = (
    ("sockaddr_arg.addr", "sockaddr_arg.port"),
    ("sock_arg.daddr", "sock_arg.dport"),
    ("skb_arg.daddr", "skb_arg.dport"),
)
_KEPT = ("args", "return", "action", "signal", "status", "tags")


def knows(content: Any) -> bool:
    return isinstance(content, dict) and not content.keys().isdisjoint(_KINDS + _OTHERS)


def read(record: Record) -> Event | Skipped:
    if not knows(outer := record.fields):
        raise BadRecord("The record is not a Tetragon event, such as `process_exec`.")
    if not (kind := next((name for name in _KINDS if name in outer), None)):
        return Skipped("News of Tetragon itself, or of a library being loaded.")
    body = outer[kind]
    process = body.get("process") or {}
    hook = body.get("function_name") or body.get("event") or body.get("symbol")
    arguments = body.get("args") or []
    path = next((found for a in arguments for place in _PATHS if (found := dig(a, place))), None)
    destination = _destination(arguments) if "accept" not in str(hook) else ""
    enforces = str(body.get("action")).removeprefix("KPROBE_ACTION_") in _ENFORCING
    return event_of(
        _type(kind, path, destination),
        record.time(outer.get("time")),
        {
            "kind": kind,
            "pid": process.get("pid"),
            "uid": process.get("uid"),
            "cwd": process.get("cwd"),
            "parent": dig(body, "parent.binary"),
            "message": body.get("message"),
            **{name: body.get(name) for name in _KEPT},
        },
        decision="deny" if enforces else None,
        reason=hook or body.get("signal"),
        runner=outer.get("node_name"),
        sandbox=pod_name(dig(process, "pod.namespace"), dig(process, "pod.name"))
        or process.get("docker"),
        call=process.get("exec_id"),
        tool=process.get("binary"),
        policy=body.get("policy_name"),
        destination=destination,
        resource=path,
        excerpt=f"{process.get('binary', '')} {process.get('arguments', '')}".strip(),
    )


def _type(kind: str, path: Any, destination: str) -> EventType:
    if kind in _HOOKS:
        return "egress" if destination else "file_access" if path else "syscall"
    return "tool_call" if kind == "process_exec" else "tool_result"


def _destination(arguments: list[Any]) -> str:
    """A socket that is not yet connected has an address of zeros, and no port."""
    found = (
        joined(dig(argument, host), dig(argument, port))
        for host, port in _ADDRESSES
        for argument in arguments
        if dig(argument, host) not in (None, "0.0.0.0", "::")
    )
    return next(found, "")


SOURCE = Source(knows, read, revise=check_kills)
