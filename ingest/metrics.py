"""Every label takes its values from our own short lists, never from a sender."""

from prometheus_client import Counter, Histogram

from ingest.receipts import Report

REQUESTS = Counter("sandwatch_ingest_requests", "Ingest requests answered.", ["source", "status"])
RECORDS = Counter("sandwatch_ingest_records", "Records received.", ["source", "outcome"])
BYTES = Counter("sandwatch_ingest_bytes", "Bytes of request bodies, as sent.", ["source"])
DURATION = Histogram(
    "sandwatch_ingest_duration_seconds",
    "From a request's headers to its answer.",
    ["source"],
    buckets=(0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30),
)
RATE_LIMITED = Counter(
    "sandwatch_ingest_rate_limited", "Requests refused as their sender was over its rate limit."
)
RESTARTS = Counter("sandwatch_ingest_process_restarts", "Ingest processes that died or hung.")


def count_records(source: str, report: Report) -> None:
    RECORDS.labels(source, "accepted").inc(report.accepted)
    RECORDS.labels(source, "duplicate").inc(report.duplicates)
    RECORDS.labels(source, "rejected").inc(report.rejected_count)
    RECORDS.labels(source, "skipped").inc(report.skipped)
