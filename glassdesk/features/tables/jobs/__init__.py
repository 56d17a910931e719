"""These modules run in child processes."""
