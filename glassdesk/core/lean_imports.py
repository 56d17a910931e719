"""Keeps libraries from loading optional packages that we never use through them, and that take megabytes."""

import sys
from importlib import import_module


def import_without(library: str, *extras: str) -> None:
    """Imports a library as if the extras were not installed. Other code can still import them afterwards."""
    hidden = [name for name in extras if name not in sys.modules]
    for name in hidden:
        sys.modules[name] = None  # type: ignore[assignment]  # importing it now raises ImportError
    try:
        import_module(library)
    finally:
        for name in hidden:
            del sys.modules[name]
