"""Gives tool calling to a model that has none of its own, and is too small to be trusted with its first choice."""
