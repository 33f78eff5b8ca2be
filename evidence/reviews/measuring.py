"""Counting a review's figures."""

from dataclasses import replace
from zoneinfo import ZoneInfo

from django.db.models import Q
from django.utils import timezone

from evidence.reviews.comparison import Comparison
from evidence.reviews.format import FORMAT, Figures, Gate, Metric, Outcome, Section, Value
from evidence.reviews.frames import Frame
from evidence.reviews.models import Review
from evidence.reviews.sections import (
    alerts,
    changes,
    controls,
    denials,
    detectors,
    egress,
    probes,
    redaction,
    standing,
    tools,
    unused,
)
from evidence.reviews.values import unmeasured
from ingest.detectors.findings import Span

SECTIONS = (
    changes.changes,
    redaction.redaction,
    egress.egress,
    denials.denials,
    tools.tools,
    alerts.alerts,
    detectors.detectors,
    standing.in_force,
    standing.exceptions,
    redaction.credentials,
    probes.probes,
    unused.unused,
    controls.controls,
)
_MORE_OF_EACH = 10


def measure(review: Review) -> Figures:
    counted_at, both = timezone.now(), _comparison(review, review.fleet)
    sections = {review.fleet: _sections(both)}
    outcomes = []
    for earlier in _followed_up(review):
        # A release's gate is judged in its own fleet.
        own = both if earlier.fleet == review.fleet else _comparison(review, earlier.fleet)
        if earlier.fleet not in sections:
            sections[earlier.fleet] = _sections(own)
        if gate := earlier.gate:
            outcomes.append(
                _outcome(review, earlier, gate, _value(own, sections[earlier.fleet], gate))
            )
    return Figures(
        format=FORMAT,
        counted_at=counted_at,
        outcomes=outcomes,
        sections=sections[review.fleet],
        more_metrics=_more_metrics(both),
    )


def _comparison(review: Review, fleet: str) -> Comparison:
    now = Frame(review.span, ZoneInfo(review.zone), review.tenant, fleet)
    return Comparison(now, replace(now, span=Span(review.previous_start, review.previous_end)))


def _sections(both: Comparison) -> list[Section]:
    return [section(both) for section in SECTIONS]


def _more_metrics(both: Comparison) -> list[Metric]:
    rates = [
        denials.part_metric(both, field, value)
        for field in denials.FIELDS
        for value in denials.most_denied(both, field)[:_MORE_OF_EACH]
    ]
    called = tools.calls_by_tool(both.now).most_common(_MORE_OF_EACH)
    return rates + [tools.tool_metric(both, tool) for tool, _ in called]


def _followed_up(review: Review) -> list[Review]:
    """The last gate picked for the same events, and any from a review of the previous period."""
    earlier = Review.objects.filter(tenant=review.tenant, end__lt=review.end).exclude(gate_json="")
    earlier = (earlier.filter(fleet=review.fleet) if review.fleet else earlier).order_by(
        "-end", "-id"
    )
    last = earlier.filter(fleet=review.fleet).values_list("id", flat=True).first()
    lately = Q(end__gt=review.previous_start, end__lte=review.start)
    return list(earlier.filter(Q(pk=last) | lately).defer("figures_json", "frozen"))


def _value(both: Comparison, sections: list[Section], gate: Gate) -> Value:
    narrowed, _, value = gate.metric.partition("=")
    name, _, field = narrowed.partition(".")
    if field:
        return (
            denials.part_metric(both, field, value)
            if name == "deny_rate"
            else tools.tool_metric(both, value)
        ).now
    found = (metric.now for section in sections for metric in section.metrics if metric.key == name)
    return next(found, unmeasured(gate.target.unit, "reviews no longer have this metric"))


def _outcome(review: Review, earlier: Review, gate: Gate, measured: Value) -> Outcome:
    value, target = measured.value, gate.target.value or 0
    met = value is not None and (value <= target if gate.bound == "at_most" else value >= target)
    return Outcome(
        review=earlier.pk,
        review_title=earlier.title,
        gate=gate,
        measured=measured,
        result="met" if met else "not_measured" if value is None else "missed",
        overlaps=earlier.end > review.start,
    )
