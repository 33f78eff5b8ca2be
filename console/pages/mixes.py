"""Events over time, stacked by the commonest values of one field."""

from collections import Counter
from collections.abc import Sequence

from console.pages.charts import Chart, Series
from console.pages.marks import Mark
from console.pages.selections import Selection
from ingest.store.interface import OVERFLOW, Group
from trust.formats import visible

# As many as there are colours to tell apart.
_NAMED = 5
_LONGEST_LABEL = 32


def mix_chart(
    selection: Selection, field: str, groups: Sequence[Group], marks: Sequence[Mark], *, blank: str
) -> Chart:
    """`groups` are the selection's over time, by the field."""
    sums = Counter[str]()
    for group in groups:
        sums[group.key[0]] += group.totals.events
    # By name, so that a refresh does not swap the colours of two that are nearly level.
    named = sorted([value for value, _ in sums.most_common() if value != OVERFLOW][:_NAMED])
    counts = Counter[tuple[str | None, object]]()
    for group in groups:
        counts[group.key[0] if group.key[0] in named else None, group.bucket] += group.totals.events

    def values(value: str | None) -> list[int]:
        return [counts[value, bucket] for bucket in selection.period.buckets]

    series = [
        Series(f"mix-{n}", _label(value), selection.having(**{field: value}).url, values(value))
        for n, value in enumerate(named, start=1)
    ]
    if len(sums) > len(named) or not series:
        url = selection.lacking(**{field: named}).url
        series.append(Series("allowed", "Others", url, values(None)))
    return Chart("bars", selection, series, marks, blank)


def _label(value: str) -> str:
    cut = value[:_LONGEST_LABEL] + ("…" if len(value) > _LONGEST_LABEL else "")
    return visible(cut) or "not given"
