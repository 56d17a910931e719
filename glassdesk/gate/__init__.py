"""The gate is the one way to any tool. `pipeline.py` has its stages in their order."""
