"""Keeps the log, metrics and traces. Metrics and traces name tools and models, and hold no data of a call or chat."""
