"""This feature reads, judges and saves the cases of `glassdesk eval`."""
