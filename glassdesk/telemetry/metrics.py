"""Defines the Prometheus metrics of this process. docs/telemetry.md lists them."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 600)

runs = Counter("glassdesk_runs", "Runs that have ended", ["caller", "status"])
run_seconds = Histogram("glassdesk_run_seconds", "A run's time, without waits for people", ["caller"], buckets=_SECONDS)

tool_calls = Counter("glassdesk_tool_calls", "Tool calls, by how their steps ended", ["server", "tool", "status"])
tool_seconds = Histogram("glassdesk_tool_seconds", "The time that a tool took", ["server", "tool"], buckets=_SECONDS)

model_calls = Counter("glassdesk_model_calls", "Requests to a model, retries included", ["model", "status"])
model_seconds = Histogram("glassdesk_model_seconds", "The time of a model's whole reply", ["model"], buckets=_SECONDS)
tokens = Counter("glassdesk_tokens", "Tokens, as the model's server counts them", ["model", "direction"])
cost = Counter("glassdesk_cost_dollars", "The cost of the models whose price is known", ["model"])


def render_metrics() -> bytes:
    """Returns the metrics as Prometheus text. Under `serve --workers`, they are the sums over all workers."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest()
    registry = CollectorRegistry()
    registry.register(MultiProcessCollector(None))
    return generate_latest(registry)
