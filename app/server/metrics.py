"""What a process counts for Prometheus. No label holds anything that a caller chose freely."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 60, 300, 1_200, 3_600)

REQUESTS = Counter("covey_requests", "Requests answered.", ["route", "method", "status"])
REQUEST_SECONDS = Histogram(
    "covey_request_duration_seconds", "From a request to its answer.", ["route"], buckets=_SECONDS
)
COMPUTATION_SECONDS = Histogram(
    "covey_computation_duration_seconds",
    "A child's time on an analysis that succeeded, in sync or as a job.",
    ["endpoint", "method"],
    buckets=_SECONDS,
)
BYTES_IN_FLIGHT = Gauge("covey_bytes_in_flight", "The bytes of the bodies being served.")
QUEUE_DEPTH = Gauge("covey_queue_depth", "Jobs waiting, in the queue that all processes share.")
JOBS_RUNNING = Gauge("covey_jobs_running", "Jobs running in this process.")
JOB_OUTCOMES = Counter("covey_job_outcomes", "Jobs that this process ended.", ["outcome"])
JOBS_RECOVERED = Counter("covey_jobs_recovered", "Jobs taken from a dead process and requeued.")
CHILD_RESTARTS = Counter("covey_child_restarts", "Computing processes replaced.", ["pool"])

# A series that begins at its first event would hide that event from `rate`.
for _outcome in ("succeeded", "failed", "cancelled"):
    JOB_OUTCOMES.labels(_outcome)
