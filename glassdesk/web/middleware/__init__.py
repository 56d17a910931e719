"""These middlewares apply to every request."""
