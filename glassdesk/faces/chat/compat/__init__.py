"""These modules hold all that relies on Chainlit's internals."""
