"""OpenShell's one-line form of an event, as the object that it stands for."""

import re
from typing import Any

# As the log file has it, and as `openshell logs` prints it.
LINE = re.compile(
    r"(?:(?P<time>[0-9]{4}-\S+) +OCSF|\[(?P<epoch>[0-9.]+)\] \[\w+ *\] \[OCSF *\] \[\w+\]|OCSF) +"
    r"(?P<class>[A-Z]+)(?::(?P<activity>[\w-]+))? +\[(?P<severity>[A-Z]+) *\] *"
)
_CLASSES = {
    "NET": 4001,
    "HTTP": 4002,
    "SSH": 4007,
    "PROC": 1007,
    "FINDING": 2004,
    "AUTH": 3002,
    "API": 6003,
    "CONFIG": 5019,
}
_ACTIONS = {"ALLOWED": 1, "DENIED": 2, "BLOCKED": 2}
_PROCESS = re.compile(r"([^\[(]*)\([0-9]*\)")
_TARGET = re.compile(r"(?:^| )(\w+://\S+|\S+:[0-9]+)(?= |$)")
_POLICY = re.compile(r"\[policy:([^\s\]]+)")
_REASON = re.compile(r"[\[ ]reason:(.*)")


def expand(line: str) -> dict[str, Any] | None:
    if not (start := LINE.match(line)):
        return None
    message = line[start.end() :]
    word, _, rest = message.partition(" ")
    details = (rest if word in _ACTIONS else message).partition(" [")[0]
    process, policy = _PROCESS.match(details), _POLICY.search(message)
    # The sandbox names the program, which stands before the arrow.
    target, reason = _TARGET.search(details.rpartition(" -> ")[2]), _REASON.search(message)
    return {
        "class_uid": _CLASSES.get(start["class"], 0),
        "activity_name": (start["activity"] or "").title(),
        "time": start["time"] or start["epoch"],
        "severity": start["severity"],
        "action_id": _ACTIONS.get(word),
        "message": message,
        "status_detail": reason and reason[1].removesuffix("]"),
        "actor": {"process": {"name": process and process[1]}},
        "firewall_rule": {"name": policy and policy[1]},
        "url": {"url_string": target and target[1]},
        "finding_info": {"title": details.strip('"') if start["class"] == "FINDING" else None},
    }
