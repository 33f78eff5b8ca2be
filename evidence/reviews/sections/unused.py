"""What each fleet's bundle allows and nobody used, which could therefore be taken out."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from evidence.reviews.comparison import MAX_LISTED, Comparison, table, to_decide
from evidence.reviews.format import Row, Section, Value
from evidence.reviews.frames import NOT_DENIED, Frame
from evidence.reviews.periods import local
from evidence.reviews.values import count
from fleet.deploys.models import Deploy
from fleet.states.queries import list_fleets
from sandwatch.policy.bundle import ANY, Bundle
from sandwatch.policy.hosts import is_allowed, parse_destination


@dataclass
class _Survey:
    rows: list[Row] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    # Why nothing at all could be judged; empty once something was.
    wanting: str = "no bundle was in force"

    @property
    def value(self) -> Value:
        return count(len(self.rows), self.wanting)


def unused(both: Comparison) -> Section:
    survey = _survey(both.now)
    metric = both.metric(
        "unused_grants", "Unused grants", lambda frame: _survey(frame).value, "/policies"
    )
    columns = ["Grant", "Fleet", "Bundle"]
    return Section(
        key="unused",
        title="Grants that nobody used",
        highlights=to_decide(
            len(survey.rows),
            "grant went unused and could be removed",
            "grants went unused and could be removed",
            "#unused",
        ),
        metrics=[metric],
        tables=[table("unused", "Could be removed", columns, survey.rows, "", MAX_LISTED)],
        caveats=survey.caveats,
    )


def _survey(frame: Frame) -> _Survey:
    if frame.tenant:
        return _Survey(wanting="bundles serve every tenant, and this review sees one")
    survey = _Survey()
    for fleet in [frame.fleet] if frame.fleet else [each.name for each in list_fleets(frame.actor)]:
        deploy = Deploy.objects.applied().filter(fleet=fleet, applied_at__lt=frame.span.end).first()
        if not (deploy and deploy.version and deploy.applied_at):
            continue
        own, bundle, label = (
            replace(frame, fleet=fleet),
            deploy.version.bundle,
            deploy.version.label,
        )
        survey.wanting = survey.wanting and "no tool calls or destinations in a fleet with a bundle"
        for granted, what, seen, grants in (
            (bundle.tools, "tool", own.by("tool", type=["tool_call"]), _unused_tools),
            (bundle.egress, "destination", own.by("destination"), _unused_hosts),
        ):
            if any(name for (name,) in seen):
                survey.wanting = ""
                path = f"/policies/versions/{label}"
                survey.rows += [Row([text, fleet, label], path) for text in grants(own, bundle)]
            elif granted:
                survey.caveats.append(
                    f"Fleet {fleet}'s {what}s were not measured: no event names one."
                )
        if deploy.applied_at > frame.span.start:
            since = local(deploy.applied_at, frame.zone)
            survey.caveats.append(
                f"Fleet {fleet} has had {label} only since {since}, so a grant may be new."
            )
    return survey


def _unused_tools(frame: Frame, bundle: Bundle) -> Iterator[str]:
    used = frame.by("tool", "role", type=["tool_call"], decision=NOT_DENIED)
    for name, tool in sorted(bundle.tools.items()):
        callers = {role for called, role in used if called == name}
        for role in sorted(tool.roles):
            # A call that names no role may have been anyone's.
            if not (callers if role == ANY else callers & {role, ""}):
                yield f"Tool {name} for {'any role' if role == ANY else f'role {role}'}"


def _unused_hosts(frame: Frame, bundle: Bundle) -> Iterator[str]:
    reached = [parse_destination(text) for (text,) in frame.by("destination", decision=NOT_DENIED)]
    for rule in bundle.egress:
        if not any(is_allowed(destination, [rule]) for destination in reached):
            yield f"Egress to {rule}"
