from prometheus_client import Counter, Gauge

LAST_DETECTION = Gauge(
    "sandwatch_last_detection_timestamp_seconds",
    "When the detectors last finished a pass.",
    multiprocess_mode="max",
)
DELIVERIES = Counter(
    "sandwatch_notification_attempts", "Attempts to deliver a notification.", ["outcome"]
)
# From zero, so that Prometheus sees the first of each as a rise.
for _outcome in ("delivered", "retrying", "abandoned"):
    DELIVERIES.labels(_outcome)
