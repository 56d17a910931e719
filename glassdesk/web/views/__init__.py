"""These modules put steps and approvals into words and fields, the same on every page."""
