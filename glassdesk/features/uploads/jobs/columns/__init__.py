"""These modules give each column of a table its type."""
