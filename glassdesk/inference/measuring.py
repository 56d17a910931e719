"""Records the span and the metrics of one request to a model."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from glassdesk.core.events import Usage
from glassdesk.inference.choice import ModelChoice
from glassdesk.telemetry import metrics, traces


@contextmanager
def measure_request(choice: ModelChoice) -> Iterator[Callable[[Usage], None]]:
    """Yields a function that takes what the request used."""

    def count(usage: Usage) -> None:
        for direction, tokens in (("input", usage.input_tokens), ("output", usage.output_tokens)):
            metrics.tokens.labels(choice.name, direction).inc(max(tokens, 0))
            span.set_attribute(f"gen_ai.usage.{direction}_tokens", tokens)
        metrics.cost.labels(choice.name).inc(max(usage.cost or 0, 0))

    began = time.perf_counter()
    status = "error"
    names = {"gen_ai.provider.name": choice.provider, "gen_ai.request.model": choice.name}
    with traces.span("chat", choice.name, names) as span:
        try:
            yield count
            status = "ok"
            metrics.model_seconds.labels(choice.name).observe(time.perf_counter() - began)
        except asyncio.CancelledError:
            status = "cancelled"
            raise
        finally:
            metrics.model_calls.labels(choice.name, status).inc()
