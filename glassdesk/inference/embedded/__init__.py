"""Fetches the embedded model from the hub, converts it to GGUF, and serves it with llama.cpp."""
