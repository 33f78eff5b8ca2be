"""The incidents that a visitor can start: a bad deploy, and one for each signal."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from random import Random

from console.demo import scripts
from console.demo.break_glass import declare_emergency
from console.demo.policy import deploy_badly
from sandwatch.control.state import QUARANTINE_RUNNER, STOP_EVERYTHING
from sandwatch.policy.decision import TOOL_NOT_ALLOWED, Verdict
from sandwatch.policy.toggles import DENY_REASONS, THROTTLES
from trust.errors import NotFound

_BRAKES = {reason for kind, reason in DENY_REASONS.items() if kind not in THROTTLES}


def _braked(verdict: Verdict) -> bool:
    return verdict.reason in _BRAKES


def _quarantined(verdict: Verdict) -> bool:
    return verdict.reason in (DENY_REASONS[QUARANTINE_RUNNER], DENY_REASONS[STOP_EVERYTHING])


@dataclass(frozen=True, kw_only=True)
class Incident:
    name: str
    title: str
    story: str
    remedy: str
    script: Callable[[Random], scripts.Script]
    # The signal, if it is not the name.
    raises: str = ""
    # What tells its finding from others of that signal, as look-ups on a `FindingRecord`.
    known_by: Mapping[str, str] = field(default_factory=dict)
    seconds_between_calls: float = 2
    # What someone does in the console to set it off.
    begin: Callable[[], None] = lambda: None
    # The agents learn of a remedy only from their runners' answers. They stop once all answers
    # for `winds_down` seconds have shown it.
    is_remedied: Callable[[Verdict], bool] = _braked
    winds_down: float = 3

    @property
    def signal(self) -> str:
        return self.raises or self.name


_ALL = (
    Incident(
        name="bad_deploy",
        raises="deny_rate",
        known_by={"series__type": "egress"},
        title="A bad deploy",
        story="A tidy-up drops the package registry from the egress list, and builds fail.",
        remedy="undo the deploy",
        script=scripts.failing_builds,
        seconds_between_calls=1.5,
        begin=deploy_badly,
        is_remedied=lambda verdict: verdict.allowed,
        # The builds that had failed are run again.
        winds_down=90,
    ),
    Incident(
        name="deny_rate",
        known_by={"series__type": "tool_call"},
        title="A poisoned document",
        story="Analysts' agents at acme pry with the shell. Most calls are denied, but not all.",
        remedy="disable shell",
        script=scripts.prying,
        seconds_between_calls=0.2,
    ),
    Incident(
        name="secret_leak",
        known_by={"detector": "", "severity": "page"},
        title="A token on a paste site",
        story="An agent asks for help with a failed build, and posts its environment too.",
        remedy="block paste.example on the Egress page, then mark the credential as rotated",
        script=scripts.pasted_token,
    ),
    Incident(
        name="egress",
        known_by={"detector": "egress_bytes"},
        title="A bulk upload",
        story="One session sends an archive of customers to a file drop that the bundle allows.",
        remedy="block filedrop.example",
        script=scripts.bulk_upload,
        seconds_between_calls=0.5,
    ),
    Incident(
        name="tool_mix",
        title="One tool takes over",
        story="Agents at globex page through a table, one row for each query.",
        remedy="disable sql_query. A fleet has one mix, so resolve any other shift of it first",
        script=scripts.query_loop,
        seconds_between_calls=0.1,
    ),
    Incident(
        name="tool_sequence",
        title="Read, then send",
        story="A session reads restricted contracts and uploads each one.",
        remedy="end the session",
        script=scripts.read_then_send,
    ),
    Incident(
        name="unexpected_tool",
        title="The chat runs code",
        story="A visitor talks the public chat, which has never used a tool, into running Python.",
        remedy="end the session",
        script=scripts.jailbroken_chat,
    ),
    Incident(
        name="cross_tenant",
        title="Another tenant's records",
        story="A look-up at initech returns records of umbrella.",
        remedy="end the session",
        script=scripts.wrong_tenant,
    ),
    Incident(
        name="injection_repeat",
        title="A blocked payload comes back",
        story="The filter stops an injection, then passes it with invisible characters added.",
        remedy="end the session",
        script=scripts.reworded_injection,
    ),
    Incident(
        name="sensitive_retrieval",
        title="Support reads contracts",
        story="A support session retrieves documents that only counsel usually reads.",
        remedy="end the session",
        script=scripts.browsing_contracts,
        seconds_between_calls=1,
    ),
    Incident(
        name="resource_limit",
        title="Calls run out of memory",
        story="Agents at umbrella keep retrying a join that cannot fit.",
        remedy="disable python",
        script=scripts.out_of_memory,
        seconds_between_calls=0.5,
    ),
    Incident(
        name="boundary_probe",
        title="A sandbox wall is down",
        story=f"After a host update, a probe on {scripts.LEAKY_RUNNER} can read the host's files.",
        remedy="quarantine the runner",
        script=scripts.open_boundary,
        is_remedied=_quarantined,
    ),
    Incident(
        name="runner_health",
        title="A runner loses events",
        story=f"The disk of {scripts.FULL_RUNNER} is full, so some of its calls go unrecorded.",
        remedy="quarantine the runner, from the alert's runbook",
        script=scripts.full_spool,
        is_remedied=_quarantined,
    ),
    Incident(
        name="break_glass",
        title="Someone breaks the glass",
        story="A responder declares an emergency, and gives one support user the database.",
        remedy="revoke the grant",
        script=scripts.emergency_queries,
        begin=declare_emergency,
        is_remedied=lambda verdict: verdict.reason == TOOL_NOT_ALLOWED or _braked(verdict),
    ),
)
INCIDENTS = {incident.name: incident for incident in _ALL}


def incident_named(name: str) -> Incident:
    if name not in INCIDENTS:
        raise NotFound(f"The incident is one of {', '.join(INCIDENTS)}.")
    return INCIDENTS[name]
