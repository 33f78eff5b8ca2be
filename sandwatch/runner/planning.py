"""Turns a request into a job for a sandbox, or finds the runner's own reason to refuse it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from sandwatch.policy.bundle import Bundle, Isolation
from sandwatch.runner import messages
from sandwatch.runner.artifacts import Artifacts
from sandwatch.runner.messages import Refusal, Request
from sandwatch.runner.network.mediator import Mediator
from sandwatch.runner.running import Running
from sandwatch.runner.sandbox.interface import Job, Sandbox, Unavailable
from sandwatch.runner.settings import Settings
from sandwatch.runner.tools.definition import InvalidArguments, Tool
from sandwatch.runner.tools.parameters import File, Url

# Until there is a bundle: no host, no path, and the strict profile.
STRICTEST = Bundle(name="none", owner="nobody")


@dataclass(frozen=True, kw_only=True)
class Plan:
    # The one in use when it was made.
    bundle: Bundle | None
    sandbox: Sandbox
    job: Job
    # None for a tool with no network.
    mediator: Mediator | None
    urls: list[str]
    needs_confirmation: bool
    # For the artifacts that it makes.
    tags: set[str]


@dataclass(frozen=True)
class Planner:
    settings: Settings
    sandboxes: Mapping[Isolation, Sandbox]
    artifacts: Artifacts

    def plan(self, request: Request, call: Running) -> Plan:
        """Raises Refusal."""
        in_use = call.authority.bundle
        if not (tool := self.settings.all_tools().get(request.tool)):
            how = "Set `shell = true`" if request.tool == "shell" else "Define it under [tools]"
            raise Refusal(messages.UNKNOWN_TOOL, remedy=f"{how} in the runner's settings.")
        try:
            tool.check(request.arguments)
        except InvalidArguments as error:
            raise Refusal(messages.INVALID_ARGUMENTS, message=str(error)) from None
        sandbox = self._sandbox(tool, in_use.isolation_of(request.tool) if in_use else None)
        bundle = in_use or STRICTEST
        listed = bundle.tools[request.tool].tags if request.tool in bundle.tools else ()
        tags = {f"tool:{request.tool}", *(tag for tag in listed if tag == "reads_secrets")}
        inputs = {}
        for name, handle in tool.of_kind(File, request.arguments).items():
            found = self.artifacts.find(handle, tenant=request.tenant, session=request.session)
            if not found:
                raise self._not_found(name, handle, call)
            inputs[name] = found[1]
            tags.update(found[0].tags)
        mediator = self._mediator(request) if tool.network else None
        command, values = tool.filled(request.arguments)
        job = Job(
            command=command,
            stdin=json.dumps(values).encode(),
            environment=mediator.environment if mediator else {},
            inputs=inputs,
            resources=bundle.resources,
            filesystem=bundle.filesystem,
            syscalls=bundle.syscalls,
            max_file_bytes=self.artifacts.max_bytes,
        )
        is_tagged = "irreversible" in listed and bundle.confirm_irreversible
        return Plan(
            bundle=in_use,
            sandbox=sandbox,
            job=job,
            mediator=mediator,
            urls=list(tool.of_kind(Url, request.arguments).values()) if tool.network else [],
            needs_confirmation=tool.irreversible or is_tagged,
            tags=tags | ({"network"} if tool.network else set()),
        )

    def _sandbox(self, tool: Tool, needed: Isolation | None) -> Sandbox:
        """`none` asks for less than any sandbox gives, so such a tool gets its usual one."""
        try:
            if needed == "vm":
                raise Unavailable("This runner has no virtual machines: use one that has.")
            if needed not in (None, "none", tool.isolation):
                raise Unavailable(
                    f"The bundle asks for {needed}, but the tool's command runs on {tool.isolation}"
                    ": change the tool's isolation in the bundle, or its command."
                )
            self.sandboxes[tool.isolation].check()
        except Unavailable as error:
            raise Refusal(messages.ISOLATION_UNAVAILABLE, remedy=str(error)) from None
        return self.sandboxes[tool.isolation]

    def _mediator(self, request: Request) -> Mediator:
        try:
            return Mediator(self.settings.credentials_for(request.tool, request.tenant))
        except ValueError as error:
            raise Refusal(messages.CREDENTIAL_UNAVAILABLE, remedy=f"Fix this: {error}.") from None

    def _not_found(self, name: str, handle: str, call: Running) -> Refusal:
        if owner := self.artifacts.owner(handle):
            theirs = {"resource": handle, "resource_tenant": owner.tenant}
            denial = {"decision": "deny", "reason": "artifact_of_another_session"}
            call.authority.emit("file_access", **call.fields, **theirs, **denial)
        message = f"{name} names no artifact of this session. It may have expired."
        return Refusal(messages.ARTIFACT_NOT_FOUND, message=message)
