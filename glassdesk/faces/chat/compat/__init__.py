"""These modules hold all that relies on Chainlit's internals, which is why its version is pinned.

The tests in tests/browser cover each of them.
"""
