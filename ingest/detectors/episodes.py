"""A replay's findings, gathered as alerts would have gathered them."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from ingest.detectors.findings import Finding, Severity, Span
from ingest.detectors.interface import Surroundings

# Nobody resolves anything in a replay, so an episode ends once it has not fired for this long.
QUIET = timedelta(minutes=15)


@dataclass
class Episode:
    """One finding key, from when it fired until it fell quiet."""

    # The largest so far.
    finding: Finding
    # In event time.
    span: Span
    # By the replay's clock.
    fired_at: datetime
    last_fired_at: datetime
    paged_at: datetime | None = None

    @property
    def severity(self) -> Severity:
        return "page" if self.paged_at else "ticket"


class Episodes:
    def __init__(self, known: Surroundings) -> None:
        self.all: list[Episode] = []
        self._known = known
        self._open: dict[str, Episode] = {}
        self._incidents = {key: list(spans) for key, spans in known.incidents.items()}
        self._handled_until: dict[str, datetime] = {}

    def add(self, finding: Finding, now: datetime) -> None:
        if (episode := self._open.get(finding.key)) is None:
            episode = self._open[finding.key] = Episode(finding, finding.span, now, now)
            self.all.append(episode)
            self._incidents.setdefault(finding.key, []).append(finding.span)
        if finding.count > episode.finding.count:
            episode.finding = finding
        if finding.severity == "page":
            episode.paged_at = episode.paged_at or now
        episode.last_fired_at = now
        episode.span = self._incidents[finding.key][-1] = Span(
            min(episode.span.start, finding.span.start), max(episode.span.end, finding.span.end)
        )

    def close_quiet(self, now: datetime) -> None:
        for key, episode in list(self._open.items()):
            if now - episode.last_fired_at > QUIET:
                self._handled_until[key] = episode.last_fired_at + QUIET
                del self._open[key]

    def surroundings(self, now: datetime) -> Surroundings:
        """As they would have been then, had these episodes been the alerts."""
        return replace(
            self._known,
            incidents=self._incidents,
            handled_until=self._handled_until,
            open_series={key: episode.finding.series for key, episode in self._open.items()},
            deploys=[deploy for deploy in self._known.deploys if deploy.time <= now],
            runners=None,
        )
