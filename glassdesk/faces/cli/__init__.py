"""This package is the `glassdesk` command."""
