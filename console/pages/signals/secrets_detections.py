"""Events from which something was redacted, over time and by how it went."""

from collections import Counter
from dataclasses import dataclass

from console.pages.charts import Chart, Series
from console.pages.marks import marks_in
from console.pages.selections import Selection
from ingest.queries import page_events
from ingest.store.outcomes import Outcome

_WORDS = {
    Outcome.RUNNER: ("Redacted on the runner", "Before it was sent"),
    Outcome.SERVER: ("Redacted by the server", "From sources with no client"),
    Outcome.MISSED: ("Missed by the runner", "Caught by the server"),
    Outcome.FAILED: ("Failed closed", "A field was dropped whole"),
}


@dataclass(frozen=True)
class Tally:
    label: str
    meaning: str
    events: int
    url: str


class Detections:
    def __init__(self, among: Selection) -> None:
        redacted = among.having(redaction=[outcome.value for outcome in Outcome])
        counts = Counter(
            {(g.key[0], g.bucket): g.totals.events for g in redacted.over_time("redaction")}
        )
        self.tallies, series = [], []
        for outcome, (label, meaning) in _WORDS.items():
            values = [counts[outcome.value, bucket] for bucket in among.period.buckets]
            url = redacted.having(redaction=outcome.value).url
            self.tallies.append(Tally(label, meaning, sum(values), url))
            series.append(Series(outcome.value, label, url, values))
        marks = marks_in(among.actor, among.period)
        self.is_measured = bool(counts or page_events(among.actor, among.where, limit=1).events)
        blank = (
            "Nothing was redacted in this period" if self.is_measured else "Not measured: no events"
        )
        self.chart = Chart("bars", redacted, series, marks, blank)
