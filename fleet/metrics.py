from prometheus_client import Counter, Gauge, Histogram

PUSHES = Counter("sandwatch_pushes", "Calls to runners' control URLs.", ["outcome"])
CONFIRMATIONS = Counter(
    "sandwatch_confirmations", "What processes of runners said of a new revision.", ["outcome"]
)
CONFIRMATION_DELAY = Histogram(
    "sandwatch_confirmation_delay_seconds",
    "From a state's issue to its confirmation, by a process that was enrolled at the time.",
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300),
)
WAITING_POLLS = Gauge(
    "sandwatch_waiting_polls", "Long polls that are open.", multiprocess_mode="livesum"
)
