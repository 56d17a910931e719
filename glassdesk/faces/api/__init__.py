"""These are the routes of the HTTP API that belong to no feature. docs/api.md describes them all."""
