"""These modules read, check and fill in a server's configuration."""
