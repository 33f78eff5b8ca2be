"""Where sandboxes sent data, and what the egress detectors made of it."""

from collections import defaultdict

from django.db.models import Min, QuerySet

from evidence.reviews.comparison import Comparison, shifts, table
from evidence.reviews.format import Highlight, Row, Section, Value
from evidence.reviews.frames import NOT_DENIED, Frame
from evidence.reviews.periods import local
from evidence.reviews.values import count, unmeasured
from ingest.destinations.models import Destination
from ingest.hosts import domain_of
from ingest.store.interface import Totals
from runbooks.alerts.models import FindingRecord
from runbooks.detection import coverage
from sandwatch.plurals import counted

_NO_DESTINATION = "no events with a destination"


def egress(both: Comparison) -> Section:
    now = both.now
    anomalies = both.metric(
        "egress_anomalies", "Egress anomalies", _anomalies, "/alerts?status=all"
    )
    sent = both.metric("bytes_sent", "Data sent", _sent, now.path(decision=NOT_DENIED))
    denied = both.metric(
        "egress_denied",
        "Requests denied",
        _denied,
        now.path(decision="deny", **{"not.destination": ""}),
    )
    fresh = both.metric(
        "new_domains", "New domains", lambda frame: count(len(_new_domains(frame)), _blind(frame))
    )
    findings = [
        Row(
            [each.title, each.detector, local(each.first_seen_at, now.zone)],
            f"/alerts/{each.alert_id}",
        )
        for each in _findings(now)
    ]
    new, earlier = _new_domains(now), _domains(both.before)
    domains = [
        Row(
            [
                name,
                "For the first time" if name in new else "",
                count(totals.events),
                count(earlier.get(name, Totals()).events, _blind(both.before)),
                count(totals.denied),
            ],
            now.path(q=name),
        )
        for name, totals in sorted(
            _domains(now).items(), key=lambda each: (each[0] not in new, -each[1].events)
        )
    ]
    tried = f"Sandboxes tried {counted(len(new), 'domain')} for the first time."
    return Section(
        key="egress",
        title="Egress",
        highlights=[*shifts(sent, denied), *([Highlight("changed", tried)] if new else [])],
        metrics=[anomalies, sent, denied, fresh],
        charts=[both.chart(sent.label, _sent, decision=NOT_DENIED)],
        tables=[
            table("anomalies", "Anomalies", ["Finding", "Detector", "First seen"], findings, ""),
            table(
                "domains",
                "Domains",
                ["Domain", "Seen", "Requests", "Before", "Denied"],
                domains,
                "",
            ),
        ],
    )


def _findings(frame: Frame) -> QuerySet[FindingRecord]:
    return FindingRecord.objects.filter(
        frame.in_fleet,
        signal="egress",
        first_seen_at__gte=frame.span.start,
        first_seen_at__lt=frame.span.end,
        **frame.actor.scope.lookup(),
    )


def _anomalies(frame: Frame) -> Value:
    return count(
        _findings(frame).count(), _blind(frame) or coverage.unmeasured(frame.coverage, "egress")
    )


def _sent(frame: Frame) -> Value:
    sent = frame.totals(decision=NOT_DENIED).bytes_out
    return Value("bytes", sent) if sent else unmeasured("bytes", "no event reports bytes sent")


def _denied(frame: Frame) -> Value:
    totals = sum(_domains(frame).values(), Totals())
    return count(totals.denied, "" if totals.decided else "no decided events with a destination")


def _blind(frame: Frame) -> str:
    return "" if _domains(frame) else _NO_DESTINATION


def _domains(frame: Frame) -> dict[str, Totals]:
    domains: dict[str, Totals] = defaultdict(Totals)
    for (destination,), totals in frame.by("destination").items():
        if destination:
            domains[domain_of(destination)] += totals
    return dict(domains)


def _new_domains(frame: Frame) -> set[str]:
    known = Destination.objects.filter(**frame.actor.scope.lookup())
    firsts = known.values("domain").annotate(first=Min("first_seen_at"))
    new = firsts.filter(first__gte=frame.span.start, first__lt=frame.span.end)
    return set(new.values_list("domain", flat=True)) & _domains(frame).keys()
