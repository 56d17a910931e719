"""These modules bring a routine that an earlier Glassdesk stored up to date, when it is first read."""
