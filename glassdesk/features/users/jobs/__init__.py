"""These modules run in a child process."""
