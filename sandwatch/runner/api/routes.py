"""What each path does."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import msgspec

from sandwatch.runner import messages
from sandwatch.runner.artifacts import Rejected
from sandwatch.runner.messages import Request, RequiredId
from sandwatch.runner.probes.rounds import Prober
from sandwatch.runner.runner import Runner

# Whose key a path takes. What can ask for a call must not be able to approve it.
CALLER, APPROVER = "caller", "approver"

_REFUSAL_STATUS = {
    messages.INVALID_ARGUMENTS: 400,
    messages.ARTIFACT_NOT_FOUND: 400,
    messages.OVERLOADED: 429,
    messages.ISOLATION_UNAVAILABLE: 503,
    messages.CREDENTIAL_UNAVAILABLE: 503,
    messages.PROBE_FAILED: 503,
    messages.RUNNER_STOPPING: 503,
    "no_state": 503,
}

# A status, and bytes or else something to send as JSON.
Reply = tuple[int, object]


@dataclass(frozen=True)
class Asked:
    # The last part of the path, where that varies.
    name: str
    query: Mapping[str, str]
    body: bytes = field(repr=False)


class _Owner(msgspec.Struct, forbid_unknown_fields=True):
    session: RequiredId
    tenant: messages.Id = ""


class _Approval(msgspec.Struct, forbid_unknown_fields=True):
    approved_by: RequiredId


def problem(status: int, text: str) -> Reply:
    return status, {"error": text}


class Routes:
    def __init__(self, runner: Runner, prober: Prober) -> None:
        self._runner, self._prober = runner, prober
        self._table: dict[str, tuple[str, Callable[[Asked], Reply]]] = {
            "POST /v1/calls": (CALLER, self._call),
            "GET /v1/tools": (CALLER, self._tools),
            "GET /v1/status": (CALLER, self._status),
            "POST /v1/artifacts/([^/]+)": (CALLER, self._upload),
            "GET /v1/artifacts/([^/]+)": (CALLER, self._download),
            "GET /v1/confirmations/([^/]+)": (APPROVER, self._show),
            "POST /v1/confirmations/([^/]+)": (APPROVER, self._approve),
        }

    def find(self, method: str, path: str) -> tuple[str, Callable[[Asked], Reply], str] | None:
        """Whose key it takes, what answers it, and the part of the path that varies."""
        for pattern, (role, handler) in self._table.items():
            if found := re.fullmatch(pattern, f"{method} {path}"):
                return role, handler, "".join(found.groups())
        return None

    def _call(self, asked: Asked) -> Reply:
        result = self._runner.call(msgspec.json.decode(asked.body, type=Request))
        refused = result.status == "refused"
        return (_REFUSAL_STATUS.get(result.reason, 403) if refused else 200), result

    def _tools(self, asked: Asked) -> Reply:
        return 200, [
            {"name": name, "description": tool.description, "parameters": tool.schema()}
            for name, tool in self._runner.settings.all_tools().items()
        ]

    def _status(self, asked: Asked) -> Reply:
        runner = self._runner
        return 503 if runner.failed_probes else 200, {
            "running_calls": runner.running_calls,
            "cgroups": runner.cgroup is not None,
            "failed_probes": sorted(runner.failed_probes),
            "probes": self._prober.latest,
        }

    def _upload(self, asked: Asked) -> Reply:
        owner = msgspec.convert(asked.query, _Owner)
        try:
            return 201, self._runner.artifacts.add(
                asked.name, asked.body, tenant=owner.tenant, session=owner.session, tags=["upload"]
            )
        except Rejected as why:
            return problem(400, f"The file was not kept: {why}.")

    def _download(self, asked: Asked) -> Reply:
        owner = msgspec.convert(asked.query, _Owner)
        found = self._runner.artifacts.find(asked.name, tenant=owner.tenant, session=owner.session)
        return (200, found[1]) if found else problem(404, "This session has no such artifact.")

    def _show(self, asked: Asked) -> Reply:
        if not (found := self._runner.confirmations.find(asked.name)):
            return problem(404, "There is no such confirmation. It may have expired.")
        return 200, {"request": found.request, "approved_by": found.approved_by}

    def _approve(self, asked: Asked) -> Reply:
        approval = msgspec.json.decode(asked.body, type=_Approval)
        self._runner.confirmations.approve(asked.name, approval.approved_by)
        return self._show(asked)
