"""These modules run in a child process, since reading and cutting a long document would hold up the server."""
