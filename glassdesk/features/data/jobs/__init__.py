"""These jobs run queries and code, each in a process of its own."""
